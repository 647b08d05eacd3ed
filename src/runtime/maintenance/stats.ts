import { decisionsOf } from '../../machines/prompt/decisions.js';
import { chartKind } from '../actors/charts/chart-kind.js';
import { activityKind } from '../actors/invoked/activity-kind.js';
import { taskKind } from '../board/task-kind.js';
import {
  backlogKind,
  consumerKind,
  isBookkeeping,
  UNFINISHED_BACKLOGS,
} from '../consumers/consumer-kinds.js';
import type { Context } from '../context.js';
import { statesTagged, topStateOf, type ActorKind, type StoredActor } from '../engine/actor-kind.js';
import type { Engine } from '../engine/engine.js';
import type { StateCount, Store } from '../engine/store.js';
import { promptKind } from '../prompts/prompt-kind.js';
import type { AnyStateMachine } from 'xstate';

interface Waiting {
  count: number;
  /** How long the oldest has waited, or 0. */
  oldestMs: number;
}

export interface Stats {
  /** The `seq` of the journal's latest entry. */
  lastSeq: number;
  /** How many actors are in each state, by kind, such as `states.prompt?.pending`. */
  states: Record<string, Record<string, number>>;
  waiting: {
    /** For a human. */
    inbox: Waiting;
    /** Approved calls that nobody has run. */
    approvals: Waiting;
    /** Invoked logic, for a process that has its machine. */
    activities: Waiting;
    /** Ready tasks, for a worker. */
    tasks: Waiting;
  };
  overdue: {
    /** Work whose holder has not renewed its lease in time. */
    leases: number;
    /** How late the latest timer or message is, or 0. A machine's own are late while no process has it. */
    timersMs: number;
  };
  /** By name. `lagMs` is the age of the oldest event that it has yet to look at or to handle. */
  consumers: Record<string, { lagMs: number; waitingSessions: number; failingSessions: number }>;
}

/** The index has a state's actors in the order of their making, which is nearly that of their waits. */
const FIRST_FEW = 100;

/**
 * It reads the store's counts, and the first few actors of each state in which some wait.
 * @internal
 */
export async function readStats({ engine, store }: Context): Promise<Stats> {
  // As the inbox does, so that a call whose runner has died counts as unknown. This fires the timers too.
  await engine.probeOwners(promptKind);
  const [counts, [timer], lastSeq] = await Promise.all([
    store.countStates(),
    store.soonestTimers(1),
    store.journalHead(),
  ]);
  const census = new Census(engine, store, counts);
  const lastChange = (actors: StoredActor[]) => census.timeOf(least(actors.map(({ row }) => row.changedSeq)));
  const tagged = <M extends AnyStateMachine>(
    kind: ActorKind<M>,
    tag: string,
    since: (actors: StoredActor<M>[]) => number | Promise<number>,
    limit?: number,
  ) => census.waiting(kind, statesTagged(kind.machine, tag), since, limit);

  const [prompts, handedOver, approvals, activities, tasks, consumers] = await Promise.all([
    tagged(
      promptKind,
      'needsHuman',
      (first) => least(first.map(({ snapshot }) => snapshot.context.raisedAt)),
      1,
    ),
    tagged(taskKind, 'needsHuman', (first) =>
      least(first.map(({ snapshot: { context } }) => context.attempts.at(-1)?.endedAt ?? context.addedAt)),
    ),
    tagged(promptKind, 'claimable', (first) =>
      least(first.map(({ snapshot: { context } }) => decisionsOf(context).at(-1)?.at ?? context.raisedAt)),
    ),
    tagged(activityKind, 'claimable', lastChange),
    tagged(taskKind, 'claimable', lastChange),
    census.consumers(),
  ]);
  const inbox = {
    count: prompts.count + handedOver.count,
    oldestMs: Math.max(prompts.oldestMs, handedOver.oldestMs),
  };
  const lapsed = counts.filter(({ kind, state }) => engine.isBuiltIn(kind) && state.endsWith('.overdue'));
  return {
    lastSeq,
    states: byKindAndState(engine, counts),
    waiting: { inbox, approvals, activities, tasks },
    overdue: { leases: total(lapsed), timersMs: census.ageOf(timer?.dueAt ?? Infinity) },
    consumers,
  };
}

class Census {
  readonly #engine: Engine;
  readonly #store: Store;
  readonly #counts: StateCount[];

  constructor(engine: Engine, store: Store, counts: StateCount[]) {
    this.#engine = engine;
    this.#store = store;
    this.#counts = counts;
  }

  ageOf(time: number): number {
    return Math.max(0, Math.floor(this.#engine.clock.now() - time));
  }

  async timeOf(seq: number): Promise<number> {
    return (seq < Infinity && (await this.#store.readJournal(seq - 1, 1))[0]?.at) || Infinity;
  }

  async waiting<M extends AnyStateMachine>(
    kind: ActorKind<M>,
    states: string[],
    since: (actors: StoredActor<M>[]) => number | Promise<number>,
    limit = FIRST_FEW,
  ): Promise<Waiting> {
    const occupied = this.#occupied(kind, states);
    const first = await this.#firstOf(kind, occupied, { limit });
    return { count: total(occupied), oldestMs: this.ageOf(await since(first)) };
  }

  async consumers(): Promise<Stats['consumers']> {
    const { stored } = this.#engine;
    const all = await this.#firstOf(consumerKind, this.#occupied(consumerKind, ['reading']), {
      limit: Infinity,
    });
    const occupied = this.#occupied(backlogKind, UNFINISHED_BACKLOGS);
    const report = async ({ id: group, snapshot }: (typeof all)[number]) => {
      const [entries, backlogs, waitingSessions, failingSessions] = await Promise.all([
        this.#store.readJournal(snapshot.context.cursor, FIRST_FEW),
        this.#firstOf(backlogKind, occupied, { group, limit: FIRST_FEW }),
        stored.count(backlogKind, { group, states: UNFINISHED_BACKLOGS }),
        stored.count(backlogKind, { group, states: ['backingOff'] }),
      ]);
      const unread = entries.find((entry) => !isBookkeeping(entry)) ?? entries[FIRST_FEW - 1];
      const unhandled = least(backlogs.map((backlog) => backlog.snapshot.context.spans[0]?.[0] ?? Infinity));
      const lagMs = this.ageOf(Math.min(unread?.at ?? Infinity, await this.timeOf(unhandled)));
      return [group, { lagMs, waitingSessions, failingSessions }] as const;
    };
    return Object.fromEntries(await Promise.all(all.map(report)));
  }

  #occupied({ machine }: ActorKind, states: string[]): StateCount[] {
    return this.#counts.filter(
      ({ kind, state, actors }) => kind === machine.id && actors > 0 && states.includes(state),
    );
  }

  /** State by state, since a query of several may sort all that are in them. */
  async #firstOf<M extends AnyStateMachine>(
    kind: ActorKind<M>,
    occupied: StateCount[],
    { group, limit }: { group?: string; limit: number },
  ): Promise<StoredActor<M>[]> {
    const first = ({ state }: StateCount) =>
      this.#engine.stored.find(kind, { group, states: [state] }, limit);
    return (await Promise.all(occupied.map(first))).flat();
  }
}

const least = (numbers: number[]) => Math.min(...numbers);

const total = (counts: StateCount[]) => counts.reduce((sum, { actors }) => sum + actors, 0);

/** Only the top-level states of a built-in chart stay from one release to the next. */
function byKindAndState(engine: Engine, counts: StateCount[]): Stats['states'] {
  const kinds = new Map<string, Map<string, number>>();
  for (const { kind, state, actors } of counts) {
    const isBuiltIn = engine.isBuiltIn(kind);
    // A machine with parallel states may have been in very many combinations of them.
    if (kind === chartKind.machine.id || (actors === 0 && !isBuiltIn)) continue;
    const name = isBuiltIn ? topStateOf(state) : state;
    const states = kinds.get(kind) ?? new Map<string, number>();
    kinds.set(kind, states.set(name, (states.get(name) ?? 0) + actors));
  }
  return Object.fromEntries([...kinds].map(([kind, states]) => [kind, Object.fromEntries(states)]));
}
