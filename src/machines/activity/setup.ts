import { assertEvent, assign, emit, setup } from 'xstate';
import { verdictOn } from '../owner.js';
import type {
  ActivityContext,
  ActivityEvent,
  ActivityFact,
  ActivityReceiptStatus,
  ActivityTag,
  ActivityWork,
} from './protocol.js';

const types: {
  context?: ActivityContext;
  events?: ActivityEvent;
  emitted?: ActivityFact;
  input?: ActivityWork;
  tags?: ActivityTag;
} = {};

/** The guards, actions and delays that the activity chart names. */
export const activitySetup = setup({
  types,
  delays: {
    lease: ({ context }) => context.work.leaseMs,
    keep: ({ event }) => (event.type === 'stop' && event.keepMs) || 0,
  },
  guards: {
    showsToken: ({ context, event }) => 'token' in event && event.token === context.runner?.token,
    repeatsReport: ({ context, event }) => event.type === 'report' && event.number <= context.reports,
    runnerIsGone: ({ context, event }) =>
      event.type === 'ownerProbed' && verdictOn(context.runner, event) === 'gone',
    runnerCannotBeProbed: ({ context, event }) =>
      event.type === 'ownerProbed' && verdictOn(context.runner, event) === 'unknown',
    triesAreSpent: ({ context }) => context.deaths >= context.work.mostTries,
    isListener: ({ context }) => context.work.type === 'listener',

    followedIsFinished: ({ event }) => event.type === 'observe' && event.phase === 'finished',
    followedIsClaimable: ({ event }) => event.type === 'observe' && event.phase === 'claimable',
    followedIsWaiting: ({ event }) => event.type === 'observe' && event.phase === 'waiting',
    earlierCallIsOver: ({ context, event }) =>
      event.type === 'observe' && event.phase !== 'waiting' && context.follows?.as === 'earlier',
    callIsUnderWay: ({ event }) => event.type === 'stop' && event.call === 'underWay',
    callEndedUnheard: ({ event }) => event.type === 'stop' && event.call === 'ended',
  },
  actions: {
    receipt: emit((_, { status }: { status: ActivityReceiptStatus }) => ({
      type: 'receipt' as const,
      status,
    })),
    tellParent: emit({ type: 'ended' }),
    recordRunner: assign(({ event }) => {
      assertEvent(event, 'claim');
      return { runner: event.runner, reports: 0 };
    }),
    forgetRunner: assign({ runner: undefined }),
    countDeath: assign({ deaths: ({ context }) => context.deaths + 1 }),
    // A listener may run for months, and outlive any number of processes without having killed one.
    pardonListener: assign({
      deaths: ({ context }) => (context.work.type === 'listener' ? 0 : context.deaths),
    }),
    recordFollowed: assign(({ event }) => {
      assertEvent(event, 'follow');
      return { follows: event.follows };
    }),
    forgetFollowed: assign({ follows: undefined }),
    keepMail: assign(({ context, event }) => {
      assertEvent(event, 'mail');
      return { mail: [...context.mail, event.text] };
    }),
    dropMail: assign({ mail: [] }),
    recordReport: assign(({ context, event }) => {
      assertEvent(event, 'report');
      const { number: reports, mailTaken } = event;
      return { reports, mailTaken, mail: context.mail.slice(mailTaken - context.mailTaken) };
    }),
  },
});
