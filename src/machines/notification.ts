import { assertEvent, assign, emit, setup } from 'xstate';
import { verdictOn, type Owner, type OwnerProbed } from './owner.js';

export const MOST_TRIES = 4;
export const TIME_LIMIT_MS = 30_000;
export const LEASE_MS = 2 * TIME_LIMIT_MS;
const FIRST_BACK_OFF_MS = 5000;

/** One stay of a prompt or a task in the inbox. */
export interface NotificationSubject {
  kind: 'prompt' | 'task';
  id: string;
  /** Rises each time that it comes back. */
  occurrence: number;
}

export interface NotificationContext {
  about: NotificationSubject;
  failures: number;
  /** The latest to have claimed it. */
  sender?: Owner;
}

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
const succeed = { guard: 'showsToken', target: 'sent' } as const;

/** The telling of a human that one item has come into the inbox. */
export const notificationMachine = setup({
  types,
  delays: {
    lease: LEASE_MS,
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
      description: 'The first sender to claim it sends it, if its item still waits.',
      tags: 'claimable',
      on: {
        claim: [
          { guard: 'wasDealtWith', target: 'dropped' },
          { target: 'sending', actions: ['recordSender', recorded] },
        ],
      },
    },
    sending: {
      description: 'The lease is twice the time limit of a try, so only a lost or frozen sender outstays it.',
      tags: 'owned',
      after: { lease: 'failed' },
      on: {
        succeed,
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
      description: 'A sender that outstayed its lease may yet report that it got through.',
      after: { backOff: 'due' },
      on: { succeed },
    },
    sent: { tags: 'finished' },
    dropped: { tags: 'finished' },
    abandoned: { description: 'The item is still in the inbox.', tags: 'finished' },
  },
});
