import { assertEvent, assign, emit, setup } from 'xstate';
import { verdictOn, type Owner, type OwnerProbed } from '../owner.js';
import type { parseNotificationContext } from './context.js';

export const MOST_TRIES = 4;
export const TIME_LIMIT_MS = 30_000;
const FIRST_BACK_OFF_MS = 5000;

export interface NotificationContext extends ReturnType<typeof parseNotificationContext> {}

/** A prompt or a task, on one of the times that it came into the inbox. */
export type NotificationSubject = NotificationContext['about'];

export type NotificationEvent = { at: number } & (
  | {
      type: 'claim';
      sender: Owner;
      /** The item's occurrence at this moment. Absent if it is not in the inbox. */
      occurrence?: number;
    }
  | { type: 'succeed' | 'release'; token: string }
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

/** One message that tells a human of an item that has come into the inbox. */
export const notificationMachine = setup({
  types,
  delays: {
    lease: 2 * TIME_LIMIT_MS,
    backOff: ({ context }) => FIRST_BACK_OFF_MS * 4 ** (context.failures - 1),
  },
  guards: {
    wasDealtWith: ({ context, event }) =>
      event.type === 'claim' && event.occurrence !== context.about.occurrence,
    showsToken: ({ context, event }) => 'token' in event && event.token === context.sender?.token,
    senderIsGone: ({ context, event }) =>
      event.type === 'ownerProbed' && verdictOn(context.sender, event) === 'gone',
    triesAreSpent: ({ context }) => context.failures >= MOST_TRIES,
  },
  actions: {
    recordSender: assign(({ event }) => {
      assertEvent(event, 'claim');
      return { sender: event.sender };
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
        claim: [
          { guard: 'wasDealtWith', target: 'dropped' },
          { target: 'sending', actions: ['recordSender', recorded] },
        ],
      },
    },
    sending: {
      description:
        'The lease is twice the time limit of a try, so it lapses only for a lost or frozen sender.',
      tags: 'owned',
      after: { lease: 'failed' },
      on: {
        succeed: { guard: 'showsToken', target: 'sent' },
        fail: { guard: 'showsToken', target: 'failed' },
        release: { guard: 'showsToken', target: 'due' },
        ownerProbed: { guard: 'senderIsGone', target: 'failed' },
      },
    },
    failed: {
      description: 'Left at once.',
      entry: 'countFailure',
      always: [{ guard: 'triesAreSpent', target: 'abandoned' }, { target: 'backingOff' }],
    },
    backingOff: {
      description: 'A sender whose lease has lapsed may still report success.',
      after: { backOff: 'due' },
      on: { succeed: { guard: 'showsToken', target: 'sent' } },
    },
    sent: { tags: 'finished' },
    dropped: { tags: 'finished' },
    abandoned: { description: 'The item is still in the inbox.', tags: 'finished' },
  },
});
