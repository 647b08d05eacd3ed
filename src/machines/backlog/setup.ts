import { assertEvent, assign, emit, enqueueActions, setup } from 'xstate';
import { backOffMs } from '../back-off.js';
import { verdictOn, type Imported, type Owner, type OwnerProbed } from '../owner.js';
import type { parseBacklogContext } from './context.js';
import { spansFrom, withSeqs } from './spans.js';

export interface BacklogContext extends ReturnType<typeof parseBacklogContext> {}

/** A runner has handled every event before the `seq` of `next`. */
type Progress = { token: string; next: number };

type BacklogEvent = { at: number } & (
  | { type: 'add'; seqs: number[] }
  | ({ type: 'claim'; runner: Owner } & Pick<BacklogContext, 'leaseMs' | 'triesBeforeAsking'>)
  | ({ type: 'renew' | 'release' } & Progress)
  | ({ type: 'fail'; reason: string } & Progress)
  | { type: 'ask'; question: string }
  /** The question has ended, with an answer or without one. */
  | { type: 'retry' | 'drop'; question: string; by?: string }
  | OwnerProbed
  | Imported
);

type BacklogFact = { type: 'receipt'; status: 'recorded' } | { type: 'unstuck'; question: string };

const types: {
  context?: BacklogContext;
  events?: BacklogEvent;
  emitted?: BacklogFact;
  input?: Pick<BacklogContext, 'consumer' | 'subject'>;
  tags?: 'claimable' | 'owned' | 'finished';
} = {};

const NO_FAILURES = { failures: 0, error: undefined, question: undefined };

/** The guards, actions and delays that the backlog chart names. */
export const backlogSetup = setup({
  types,
  delays: {
    lease: ({ context }) => context.leaseMs,
    backOff: ({ context }) => backOffMs(context.failures),
  },
  guards: {
    isEmpty: ({ context }) => context.spans.length === 0,
    showsToken: ({ context, event }) => 'token' in event && event.token === context.runner?.token,
    runnerIsGone: ({ context, event }) =>
      event.type === 'ownerProbed' && verdictOn(context.runner, event) === 'gone',
    runnerCannotBeProbed: ({ context, event }) =>
      event.type === 'ownerProbed' && verdictOn(context.runner, event) === 'unknown',
    needsAsking: ({ context }) =>
      context.failures >= context.triesBeforeAsking && context.question === undefined,
    endsQuestion: ({ context, event }) => 'question' in event && event.question === context.question,
  },
  actions: {
    receipt: emit({ type: 'receipt', status: 'recorded' }),
    addSeqs: assign(({ context, event }) => {
      assertEvent(event, 'add');
      return { spans: withSeqs(context.spans, event.seqs) };
    }),
    recordRunner: assign(({ event }) => {
      assertEvent(event, 'claim');
      return { runner: event.runner, leaseMs: event.leaseMs, triesBeforeAsking: event.triesBeforeAsking };
    }),
    forgetRunner: assign({ runner: undefined }),
    recordProgress: enqueueActions(({ context: { spans, question }, event, enqueue }) => {
      assertEvent(event, ['renew', 'release', 'fail']);
      if (event.next <= (spans[0]?.[0] ?? Infinity)) return;
      enqueue.assign({ spans: spansFrom(spans, event.next), ...NO_FAILURES });
      if (question !== undefined) enqueue.emit({ type: 'unstuck', question });
    }),
    countFailure: assign(({ context, event }) => {
      // The event that failed may have been dropped meanwhile.
      if (event.type === 'fail' && event.next !== context.spans[0]?.[0]) return {};
      const error = event.type === 'fail' ? event.reason : 'The process that was handling it died.';
      return { failures: context.failures + 1, error };
    }),
    recordQuestion: assign(({ event }) => {
      assertEvent(event, 'ask');
      return { question: event.question };
    }),
    forgetQuestion: assign({ question: undefined }),
    dropOldest: assign(({ context: { spans } }) => ({
      spans: spansFrom(spans, (spans[0]?.[0] ?? 0) + 1),
      ...NO_FAILURES,
    })),
  },
});
