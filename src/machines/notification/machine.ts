import { assertEvent, assign, emit, setup } from 'xstate';
import { verdictOn, type Owner, type OwnerProbed } from '../owner.js';
import type { parseNotificationContext } from './context.js';

export const TIME_LIMIT_MS = 30_000;
const MOST_UNNAMED_TRIES = 4;
/** About two hours of them. */
const MOST_CLOSING_TRIES = 100;
const FIRST_BACK_OFF_MS = 5000;
const LONGEST_BACK_OFF_MS = 80_000;

export interface NotificationContext extends ReturnType<typeof parseNotificationContext> {}

/** A prompt or a task, on one of the times that it came into the inbox, for one channel. */
export type NotificationSubject = NotificationContext['about'];

/** What the item is at the moment of a claim. All of it is absent if the item is not in the inbox. */
type Sighting = Partial<Pick<NotificationSubject, 'occurrence' | 'edits' | 'escalation'>> & {
  /** Changes whenever the item does. */
  revision?: number;
};

export type NotificationEvent = { at: number } & (
  | ({ type: 'claim'; sender: Owner } & Sighting)
  | { type: 'delay'; delayMs: number }
  /** With `message`, there is one in a chat that must follow the item. */
  | { type: 'succeed'; token: string; message?: NotificationContext['message'] }
  | { type: 'release'; token: string }
  | { type: 'fail'; token: string; reason: string }
  | OwnerProbed
);

const types: {
  context?: NotificationContext;
  events?: NotificationEvent;
  emitted?: { type: 'receipt'; status: 'recorded' };
  input?: NotificationSubject;
  tags?: 'claimable' | 'owned' | 'finished';
} = {};

const recorded = { type: 'receipt', params: { status: 'recorded' } } as const;

const hasEnded = ({ about }: NotificationContext, { occurrence, edits }: Sighting) =>
  occurrence !== about.occurrence || edits !== about.edits;

const showsToken = ({ sender }: NotificationContext, event: NotificationEvent) =>
  'token' in event && event.token === sender?.token;

/** One message that tells a human of an item that has come into the inbox. */
export const notificationMachine = setup({
  types,
  delays: {
    delay: ({ event }) => (event.type === 'delay' ? event.delayMs : 0),
    lease: 2 * TIME_LIMIT_MS,
    backOff: ({ context }) => Math.min(FIRST_BACK_OFF_MS * 4 ** (context.failures - 1), LONGEST_BACK_OFF_MS),
  },
  guards: {
    wasDealtWith: ({ context, event }) =>
      event.type === 'claim' &&
      !context.message &&
      (hasEnded(context, event) || event.escalation !== context.about.escalation),
    itemHasChanged: ({ context, event }) =>
      event.type === 'claim' && event.revision !== context.message?.revision,
    showsToken: ({ context, event }) => showsToken(context, event),
    leavesMessage: ({ context, event }) =>
      showsToken(context, event) && event.type === 'succeed' && event.message !== undefined,
    senderIsGone: ({ context, event }) =>
      event.type === 'ownerProbed' && verdictOn(context.sender, event) === 'gone',
    triesAreSpent: ({ context: { about, failures, isClosing } }) =>
      about.channel === undefined
        ? failures >= MOST_UNNAMED_TRIES
        : isClosing === true && failures >= MOST_CLOSING_TRIES,
  },
  actions: {
    recordSender: assign(({ context, event }) => {
      assertEvent(event, 'claim');
      return { sender: event.sender, isClosing: hasEnded(context, event) || undefined };
    }),
    recordMessage: assign(({ event }) => {
      assertEvent(event, 'succeed');
      return { message: event.message, failures: 0 };
    }),
    countFailure: assign({ failures: ({ context }) => context.failures + 1 }),
    receipt: emit((_, { status }: { status: 'recorded' }) => ({ type: 'receipt' as const, status })),
  },
}).createMachine({
  id: 'notification',
  context: ({ input }) => ({ about: input, failures: 0 }),
  initial: 'due',
  states: {
    due: {
      description: 'The first sender to claim the notification sends it, if the item is still in the inbox.',
      tags: 'claimable',
      on: {
        delay: 'delayed',
        claim: [
          { guard: 'wasDealtWith', target: 'dropped' },
          { target: 'sending', actions: ['recordSender', recorded] },
        ],
      },
    },
    delayed: {
      description: 'What is answered at the desk meanwhile rings no phone.',
      after: { delay: 'due' },
    },
    sending: {
      description:
        'The lease is twice the time limit of a try, so it lapses only for a lost or frozen sender.',
      tags: 'owned',
      after: { lease: 'failed' },
      on: {
        succeed: [
          { guard: 'leavesMessage', target: 'posted', actions: 'recordMessage' },
          { guard: 'showsToken', target: 'sent' },
        ],
        fail: { guard: 'showsToken', target: 'failed' },
        release: { guard: 'showsToken', target: 'due' },
        ownerProbed: { guard: 'senderIsGone', target: 'failed' },
      },
    },
    posted: {
      description:
        "A chat's message is written again at each change of its item, and last when that has ended.",
      tags: 'claimable',
      on: { claim: { guard: 'itemHasChanged', target: 'sending', actions: ['recordSender', recorded] } },
    },
    failed: {
      description: 'Left at once. A channel or a named notifier tries for as long as the item waits.',
      entry: 'countFailure',
      always: [{ guard: 'triesAreSpent', target: 'abandoned' }, { target: 'backingOff' }],
    },
    backingOff: {
      description: 'A sender whose lease has lapsed may still report success.',
      after: { backOff: 'due' },
      on: {
        succeed: [
          { guard: 'leavesMessage', target: 'posted', actions: 'recordMessage' },
          { guard: 'showsToken', target: 'sent' },
        ],
      },
    },
    sent: { tags: 'finished' },
    dropped: { tags: 'finished' },
    abandoned: { description: 'The item may still be in the inbox.', tags: 'finished' },
  },
});
