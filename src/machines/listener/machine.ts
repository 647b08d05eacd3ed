import { assertEvent, assign, setup } from 'xstate';
import { verdictOn, type Imported, type Owner, type OwnerProbed } from '../owner.js';
import type { parseListenerContext } from './context.js';

export const LISTENER_LEASE_MS = 90_000;

export interface ListenerContext extends ReturnType<typeof parseListenerContext> {}

type ListenerEvent = { at: number } & (
  | { type: 'claim' | 'takeOver'; holder: Owner; channels: string[] }
  | { type: 'renew' | 'release'; token: string }
  | { type: 'fail'; token: string; reason: string }
  | OwnerProbed
  | Imported
);

const types: { context?: ListenerContext; events?: ListenerEvent; tags?: 'claimable' | 'owned' } = {};

/** The right to listen for one chat bot. Telegram allows one listener, and Slack gives each press to any one. */
export const listenerMachine = setup({
  types,
  delays: { lease: LISTENER_LEASE_MS },
  guards: {
    showsToken: ({ context, event }) => 'token' in event && event.token === context.holder?.token,
    holderIsGone: ({ context, event }) =>
      event.type === 'ownerProbed' && verdictOn(context.holder, event) === 'gone',
  },
  actions: {
    recordHolder: assign(({ event }) => {
      assertEvent(event, ['claim', 'takeOver']);
      return { holder: event.holder, channels: event.channels, fault: undefined };
    }),
    recordFault: assign(({ event }) => {
      assertEvent(event, 'fail');
      return { fault: event.reason };
    }),
  },
}).createMachine({
  id: 'handraise-listener',
  context: { channels: [] },
  initial: 'free',
  states: {
    free: {
      description: 'Nothing is sent to the chat or heard from it. The first process to claim the bot has it.',
      tags: 'claimable',
      on: {
        claim: { target: 'listening', actions: 'recordHolder' },
        takeOver: { target: 'listening', actions: 'recordHolder' },
      },
    },
    listening: {
      description:
        'The set-up command takes the bot over, since it must hear a message. The holder then waits.',
      tags: 'owned',
      after: { lease: 'free' },
      on: {
        renew: { guard: 'showsToken', target: 'listening', reenter: true },
        takeOver: { target: 'listening', reenter: true, actions: 'recordHolder' },
        release: { guard: 'showsToken', target: 'free' },
        fail: { guard: 'showsToken', target: 'free', actions: 'recordFault' },
        ownerProbed: { guard: 'holderIsGone', target: 'free' },
        imported: 'free',
      },
    },
  },
});

/** There are two a minute for as long as a bot runs, and they would drown the journal's other entries. */
export const isListenersRenewal = ({ kind, event }: { kind: string; event: string }): boolean =>
  kind === listenerMachine.id && event === 'renew';
