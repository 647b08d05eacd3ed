import { assertEvent, assign, emit, enqueueActions, setup } from 'xstate';
import { verdictOn, type Imported, type OwnerProbed } from '../owner.js';
import type { parseSessionContext } from './context.js';

export interface SessionContext extends ReturnType<typeof parseSessionContext> {}

type Wait = SessionContext['waits'][number];

/** Which agent it is, where it works, and its process. */
type Sighting = Pick<SessionContext, 'name' | 'agent' | 'project' | 'branch' | 'owner'>;

type SessionEvent = { at: number } & (
  | ({ type: 'seen' } & Sighting)
  | { type: 'turnStarted' }
  | { type: 'turnEnded'; lastWords?: string | undefined }
  | { type: 'waitBegan'; wait: Wait }
  | { type: 'waitEnded'; id: string }
  /** The human is no longer away. */
  | { type: 'release' }
  | { type: 'ended' }
  | OwnerProbed
  | Imported
);

type SessionFact =
  | { type: 'withdrawn'; prompts: string[]; reason: string }
  /** Whatever else it has asked, as through its MCP server, has nobody left to hear the answer. */
  | { type: 'left'; reason: string };

const types: {
  context?: SessionContext;
  events?: SessionEvent;
  emitted?: SessionFact;
  input?: Sighting;
  tags?: 'owned' | 'finished';
} = {};

const LONGEST_SILENCE_MS = 7 * 86_400_000;
const AGENT_IS_GONE = 'Its agent has gone.';

function endsWait(event: SessionEvent, wait: Wait): boolean {
  if (event.type === 'waitEnded') return wait.id === event.id;
  if (event.type === 'turnEnded') return !wait.isSubagents;
  return event.type === 'turnStarted' || event.type === 'release' ? wait.for === 'reply' : true;
}

const withdraw = (reason: string) => ({ type: 'withdraw', params: { reason } }) as const;
const movedOn = withdraw(
  'The agent no longer waits for it: it was answered at its terminal, or interrupted.',
);

/** One conversation of a connected coding agent, as its hooks report it. */
export const sessionMachine = setup({
  types,
  guards: {
    isOtherProcess: ({ context, event }) =>
      event.type === 'seen' && event.owner.token !== context.owner.token,
    agentIsGone: ({ context, event }) => {
      const verdict = event.type === 'ownerProbed' && verdictOn(context.owner, event);
      return verdict === 'gone' || (verdict === 'unknown' && event.at - context.heardAt > LONGEST_SILENCE_MS);
    },
    worksOn: ({ context }) => context.waits.length === 0 && context.isInTurn,
    waitsForNothing: ({ context }) => context.waits.length === 0,
  },
  actions: {
    recordSighting: assign(({ context, event }) => {
      assertEvent(event, 'seen');
      const { project, branch, owner, at } = event;
      return { project, branch, owner, heardAt: context.heardAt || at };
    }),
    restart: assign(({ event }) => ({ isInTurn: false, heardAt: event.at })),
    startTurn: assign(({ event }) => ({ isInTurn: true, heardAt: event.at })),
    endTurn: assign(({ context, event }) => {
      assertEvent(event, 'turnEnded');
      return { isInTurn: false, lastWords: event.lastWords ?? context.lastWords, heardAt: event.at };
    }),
    addWait: assign(({ context, event }) => {
      assertEvent(event, 'waitBegan');
      const { wait, at } = event;
      const isInTurn = context.isInTurn || (wait.for !== 'reply' && !wait.isSubagents);
      return { waits: [...context.waits, wait], isInTurn, heardAt: at };
    }),
    withdraw: enqueueActions(({ context: { waits }, event, enqueue }, { reason }: { reason: string }) => {
      const prompts = waits.filter((wait) => endsWait(event, wait)).flatMap(({ prompt }) => prompt ?? []);
      enqueue.assign({ waits: waits.filter((wait) => !endsWait(event, wait)) });
      if (prompts.length > 0) enqueue.emit({ type: 'withdrawn', prompts, reason });
    }),
    leave: emit({ type: 'left', reason: AGENT_IS_GONE }),
  },
}).createMachine({
  id: 'handraise-session',
  context: ({ input }) => ({ ...input, isInTurn: false, waits: [], heardAt: 0 }),
  initial: 'idle',
  on: {
    seen: [
      {
        guard: 'isOtherProcess',
        target: '.idle',
        actions: [withdraw(AGENT_IS_GONE), 'recordSighting', 'restart'],
      },
      { actions: 'recordSighting' },
    ],
  },
  states: {
    idle: {
      description: 'Its turn has ended, and it waits at its own terminal for the next message.',
      tags: 'owned',
      on: {
        turnStarted: { target: 'working', actions: 'startTurn' },
        turnEnded: { actions: 'endTurn' },
        waitBegan: { target: 'waiting', actions: 'addWait' },
        ended: 'gone',
        imported: 'gone',
        ownerProbed: { guard: 'agentIsGone', target: 'gone' },
      },
    },
    working: {
      tags: 'owned',
      on: {
        turnEnded: { target: 'idle', actions: 'endTurn' },
        waitBegan: { target: 'waiting', actions: 'addWait' },
        ended: 'gone',
        imported: 'gone',
        ownerProbed: { guard: 'agentIsGone', target: 'gone' },
      },
    },
    waiting: {
      description: 'It waits on a human. A wait that ends takes its prompt out of the inbox.',
      tags: 'owned',
      always: [
        { guard: 'worksOn', target: 'working' },
        { guard: 'waitsForNothing', target: 'idle' },
      ],
      on: {
        waitBegan: { actions: 'addWait' },
        waitEnded: { actions: movedOn },
        turnStarted: { actions: [movedOn, 'startTurn'] },
        turnEnded: { actions: [movedOn, 'endTurn'] },
        release: { actions: withdraw('The human is no longer away.') },
        ended: 'gone',
        imported: 'gone',
        ownerProbed: { guard: 'agentIsGone', target: 'gone' },
      },
    },
    gone: {
      description: 'It has ended or died. Its conversation can be resumed.',
      tags: 'finished',
      entry: [withdraw(AGENT_IS_GONE), 'leave'],
      on: { seen: { target: 'idle', actions: ['recordSighting', 'restart'] } },
    },
  },
});
