import { isoTime, type IsoTime } from '../../base/format-time.js';
import { requireHuman, type Operator } from '../../base/operator.js';
import { isSameProcess } from '../../machines/owner.js';
import type { sessionMachine } from '../../machines/session/machine.js';
import type { Context } from '../context.js';
import { statesTagged, type StoredActor } from '../engine/actor-kind.js';
import type { Engine } from '../engine/engine.js';
import type { Unstamped } from '../engine/transaction.js';
import { agentSessionKind } from '../prompts/agent-session-kind.js';
import { agentSessionId, agentSessionName } from './session-name.js';

/** What a hook knows of the agent that has run it. */
export interface RunningAgent {
  agent: string;
  /** The agent's own id for the conversation. */
  conversation: string;
  pid: number;
  project: string;
  repository: string;
  branch?: string | undefined;
}

export interface AgentSession {
  id: string;
  /** The session that its prompts are asked in. */
  name: string;
  state: 'working' | 'waiting' | 'idle' | 'gone';
  agent: string;
  project: string;
  branch?: string | undefined;
  waitingFor?: 'permission' | 'answer' | 'reply' | 'terminal' | undefined;
  /** The ids of the prompts that it waits on. */
  prompts: string[];
  lastWords?: string | undefined;
  heardAt: IsoTime;
}

const LIVE_STATES = statesTagged(agentSessionKind.machine, 'owned');

/** The sessions of connected coding agents. */
export class AgentSessions {
  readonly #engine: Engine;
  readonly #operator: Operator;

  constructor({ engine, operator }: Context) {
    this.#engine = engine;
    this.#operator = operator;
  }

  /** Any event may be the first, since an agent can be connected while it runs. A dead agent gives nothing. */
  async report(
    running: RunningAgent,
    event?: Unstamped<typeof sessionMachine>,
  ): Promise<AgentSession | undefined> {
    const { agent, pid, project, branch } = running;
    const id = agentSessionId(running);
    const name = await agentSessionName(running);
    const process = await this.#engine.processes.identify(pid);
    return this.#engine.execute(async (tx) => {
      const known = await tx.get(agentSessionKind, id);
      if (!process) {
        if (known?.snapshot.context.owner.token === `${pid}`) await tx.send(known, { type: 'ended' });
        return undefined;
      }
      // The end of a wait may come after the end of its session, which it must not revive.
      if (known && event?.type === 'waitEnded') return viewOf((await tx.send(known, event)).actor);
      const sighting = { name, agent, project, branch, owner: { token: `${pid}`, processes: [process] } };
      const seen = { type: 'seen', ...sighting } as const;
      const { actor } = await (known
        ? tx.send(known, seen)
        : tx.create(agentSessionKind, { id, input: sighting }, seen));
      return viewOf(event ? (await tx.send(actor, event)).actor : actor);
    });
  }

  /** Oldest first. */
  async list({ all = false } = {}): Promise<AgentSession[]> {
    await this.#engine.probeOwners(agentSessionKind);
    const reader = await this.#engine.read();
    return (await reader.find(agentSessionKind, { states: all ? undefined : LIVE_STATES })).map(viewOf);
  }

  /** The session that is making a call, of those that one process runs: the one named, or else the latest at work. */
  async runBy(pid: number, conversation?: string): Promise<AgentSession | undefined> {
    const live = await (await this.#engine.read()).find(agentSessionKind, { states: LIVE_STATES });
    const process = live.length > 0 ? await this.#engine.processes.identify(pid) : undefined;
    const its = live
      .filter(({ snapshot }) => isSameProcess(snapshot.context.owner.processes[0], process))
      .toSorted((one, other) => other.row.changedSeq - one.row.changedSeq);
    const found =
      its.find(({ id }) => conversation !== undefined && id.endsWith(`-${conversation}`)) ??
      its.find(({ snapshot }) => snapshot.context.isInTurn) ??
      its[0];
    return found && viewOf(found);
  }

  /** Lets every turn end that was held for a reply, and gives how many there were. */
  release(): Promise<number> {
    return this.#engine.execute(async (tx) => {
      const live = await tx.find(agentSessionKind, { states: LIVE_STATES });
      const held = live.filter(({ snapshot }) => snapshot.context.waits.some((wait) => wait.for === 'reply'));
      for (const session of held) await tx.send(session, { type: 'release' });
      return held.length;
    });
  }

  /** For what only a human may do to the connections. */
  requireHuman(verb: string): void {
    requireHuman(this.#operator, verb);
  }
}

function viewOf({ id, snapshot }: StoredActor<typeof sessionMachine>): AgentSession {
  const { name, agent, project, branch, waits, lastWords, heardAt } = snapshot.context;
  return {
    id,
    name,
    state: snapshot.value,
    agent,
    project,
    branch,
    waitingFor: waits[0]?.for,
    prompts: waits.flatMap(({ prompt }) => prompt ?? []),
    lastWords,
    heardAt: isoTime(heardAt),
  };
}
