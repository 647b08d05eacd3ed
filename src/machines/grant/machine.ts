import { assign, emit, setup } from 'xstate';
import type { parseGrantContext } from './context.js';

export interface GrantContext extends ReturnType<typeof parseGrantContext> {}

/** What a remembered approval covers. It never crosses to another tool. */
export type GrantCoverage = GrantContext['covers'];

/** The commands that begin with some words, in one project. */
export type CommandPrefix = NonNullable<GrantCoverage['prefix']>;

export type GrantEvent = { type: 'grant' | 'use' | 'revoke'; by: string; at: number };

export type GrantFact = { type: 'receipt'; status: 'recorded' | 'duplicate' };

const types: {
  context?: GrantContext;
  events?: GrantEvent;
  emitted?: GrantFact;
  input?: GrantCoverage;
  tags?: 'finished';
} = {};

/** An approval that a human asked to have remembered. */
export const grantMachine = setup({
  types,
  guards: { isForOneUse: ({ context }) => context.covers.once === true },
  actions: {
    recordGrant: assign(({ event }) => ({ grantedBy: event.by, grantedAt: event.at })),
    receipt: emit((_, { status }: Pick<GrantFact, 'status'>) => ({ type: 'receipt' as const, status })),
  },
}).createMachine({
  id: 'grant',
  context: ({ input }) => ({ covers: input, grantedBy: '', grantedAt: 0 }),
  initial: 'new',
  states: {
    new: {
      description: 'Left in the transaction that creates the grant, so it is never stored.',
      on: { grant: { target: 'active', actions: 'recordGrant' } },
    },
    active: {
      description: 'Approves the requests that it covers, unless a rule denies them.',
      on: {
        use: { guard: 'isForOneUse', target: 'revoked' },
        revoke: { target: 'revoked', actions: { type: 'receipt', params: { status: 'recorded' } } },
      },
    },
    revoked: {
      tags: 'finished',
      on: { revoke: { actions: { type: 'receipt', params: { status: 'duplicate' } } } },
    },
  },
});
