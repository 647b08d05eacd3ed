import { assign, emit, setup } from 'xstate';
import type { parsePersonContext } from './context.js';

export interface PersonContext extends ReturnType<typeof parsePersonContext> {}

type Profile = Pick<PersonContext, 'groups' | 'accounts'>;

export type PersonEvent = { by: string; at: number } & (
  | ({ type: 'add'; tokenDigest: string } & Profile & Pick<PersonContext, 'name' | 'agent'>)
  | ({ type: 'update' } & Profile)
  | { type: 'replaceToken'; tokenDigest: string }
  | { type: 'remove' }
);

export type PersonFact = { type: 'receipt'; status: 'recorded' | 'exists' | 'notFound' };

const types: { context?: PersonContext; events?: PersonEvent; emitted?: PersonFact; tags?: 'finished' } = {};

const receipt = (status: PersonFact['status']) => ({ type: 'receipt', params: { status } }) as const;

/** Someone who signs in with a token of their own: a person, or an agent that reaches only some sessions and boards. */
export const personMachine = setup({
  types,
  guards: { isAgent: ({ context }) => context.agent !== undefined },
  actions: {
    enrol: assign(({ event }) => {
      if (event.type !== 'add') return {};
      const { name, groups, accounts, agent, tokenDigest, by, at } = event;
      return { name, groups, accounts, agent, tokenDigest, addedBy: by, addedAt: at };
    }),
    recordProfile: assign(({ event }) =>
      event.type === 'update' ? { groups: event.groups, accounts: event.accounts } : {},
    ),
    recordToken: assign(({ event }) =>
      event.type === 'replaceToken' ? { tokenDigest: event.tokenDigest } : {},
    ),
    forgetAccess: assign({ groups: [], accounts: {}, tokenDigest: undefined }),
    receipt: emit((_, { status }: Pick<PersonFact, 'status'>) => ({ type: 'receipt' as const, status })),
  },
}).createMachine({
  id: 'handraise-person',
  context: { name: '', groups: [], accounts: {}, addedBy: '', addedAt: 0 },
  initial: 'new',
  states: {
    new: {
      description: 'Left in the transaction that adds the person, so it is never stored.',
      on: { add: { target: 'active', actions: ['enrol', receipt('recorded')] } },
    },
    active: {
      description: 'Has one token. A new one takes the place of the old.',
      on: {
        add: { actions: receipt('exists') },
        update: [
          { guard: 'isAgent', actions: receipt('notFound') },
          { actions: ['recordProfile', receipt('recorded')] },
        ],
        replaceToken: { actions: ['recordToken', receipt('recorded')] },
        remove: { target: 'removed', actions: ['forgetAccess', receipt('recorded')] },
      },
    },
    removed: {
      description: 'What they decided stands. Whoever is added under the name starts afresh.',
      tags: 'finished',
      on: { add: { target: 'active', actions: ['enrol', receipt('recorded')] } },
    },
  },
});
