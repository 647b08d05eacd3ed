import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Context } from '../context.js';
import { topStateOf } from '../engine/actor-kind.js';
import { SCANNED_AT_ONCE } from '../engine/engine.js';
import { toEvent, type JournalEvent } from '../engine/events.js';
import type { ActorName, JournalRow, StateCount } from '../engine/store.js';
import { chartKind } from './charts/chart-kind.js';

/** Which of a machine's editions the store has the drawing of, and which one last saved an actor. */
export interface Editions {
  digest: string;
  chartVersion: number;
  actorVersion: number;
}

/** What the page shows of actors of any kind, besides their snapshots. */
export class ActorSurvey {
  readonly #context: Context;

  constructor(context: Context) {
    this.#context = context;
  }

  /** An entry for each stored state that has an actor, under its top-level name. It reads no actor. */
  async counts(): Promise<StateCount[]> {
    return (await this.#context.store.countStates())
      .filter(({ actors }) => actors > 0)
      .map(({ kind, state, actors }) => ({ kind, state: topStateOf(state), actors }));
  }

  /** Nothing for a built-in actor, whose chart never changes under a running server. */
  async editionsOf(name: ActorName): Promise<Editions | undefined> {
    const { stored } = this.#context.engine;
    const [chart, row] = await Promise.all([stored.get(chartKind, name.kind), stored.row(name)]);
    if (!chart || !row) return undefined;
    const { digest, version } = chart.snapshot.context;
    return { digest, chartVersion: version, actorVersion: row.version };
  }

  /** The actor's journal entries, newest first. It reads backward, and only as far as it must. */
  async history(name: ActorName, page: { before?: number; limit: number }): Promise<JournalEvent[]> {
    const { engine, store } = this.#context;
    const start = ((await engine.stored.row(name))?.createdSeq ?? Infinity) - 1;
    let through = Math.min(await engine.journalHead(), (page.before ?? Infinity) - 1);
    let entries: JournalRow[] = [];
    while (through > start && entries.length < page.limit) {
      const after = Math.max(start, through - SCANNED_AT_ONCE);
      entries = entries.concat((await store.readHistory(name, { after, through })).toReversed());
      through = after;
      await nextTurn();
    }
    return entries.slice(0, page.limit).map((entry) => toEvent(entry, engine));
  }
}
