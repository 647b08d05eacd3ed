import * as z from 'zod';
import { nameArgument, parseArgument } from '../../base/arguments.js';
import { hasCode } from '../../base/error.js';
import { isoTime, type IsoTime } from '../../base/format-time.js';
import { fromJsonText } from '../../base/json-text.js';
import { parseActivityContext } from '../../machines/activity/context.js';
import { damagedActor, parseRow } from '../engine/actor-codec.js';
import type { ActorKind } from '../engine/actor-kind.js';
import type { Engine } from '../engine/engine.js';
import { withTokensHidden } from '../engine/handle.js';
import type { PersistedSnapshot } from '../engine/step.js';
import type { ActorRow } from '../engine/store.js';
import { configJson } from './charts/chart-json.js';
import { chartKind, readChart, type ChartConfig } from './charts/chart-kind.js';
import { isActivity } from './invoked/activity-kind.js';
import { childrenOf, nameOf, readSaved, type Message, type SavedActor } from './steps/saved-actor.js';

/** Any stored actor, as plain data. */
export interface ActorSnapshot {
  kind: string;
  id: string;
  /** The path of its active state, such as `running.leased`. Parallel states' paths are joined with commas. */
  state: string;
  session?: string;
  /** XState's persisted snapshot. In a built-in actor's, owners' tokens are hidden. */
  snapshot: PersistedSnapshot;
  /** Its delayed events and waiting messages, soonest first. `failures` counts the tries whose step has thrown. */
  timers: { event: string; dueAt: IsoTime; sender?: { kind: string; id: string }; failures?: number }[];
  /** Of a child or an activity. */
  parent?: { kind: string; id: string };
  /** `name` is the id that its machine knows the child by, and `src` the name of the child's logic. */
  children?: { name: string; src: string; kind: string; id: string }[];
  /** The `seq` of the journal entries that created it, and that last changed it. */
  createdSeq: number;
  changedSeq: number;
}

export interface SnapshotFilter {
  kind?: string;
  /** The `createdSeq` of the last actor of the page before. */
  after?: number;
  newestFirst?: boolean;
  /** By default 1,000. */
  limit?: number;
}

const snapshotFilter = z.lazy(() =>
  z
    .strictObject({
      kind: nameArgument.optional(),
      after: z.int().nonnegative().optional(),
      newestFirst: z.boolean().optional(),
      limit: z.int().nonnegative().default(1000),
    })
    .refine(
      ({ after, newestFirst }) => !after || !newestFirst,
      '`after` and `newestFirst` do not go together',
    ),
);

/** Every actor in the store and its chart, whether or not this process has its machine. For tools that show them. */
export class Snapshots {
  readonly #engine: Engine;
  readonly #builtIn: Map<string, ActorKind>;

  /** @internal */
  constructor(engine: Engine, builtIn: readonly ActorKind[]) {
    this.#engine = engine;
    this.#builtIn = new Map(builtIn.map((kind) => [kind.machine.id, kind]));
  }

  async get(kind: string, id: string): Promise<ActorSnapshot | undefined> {
    const name = {
      kind: parseArgument(nameArgument, kind, 'kind'),
      id: parseArgument(nameArgument, id, 'id'),
    };
    const row = await (await this.#engine.read()).row(name);
    return row && isShown(row) ? this.#view(row) : undefined;
  }

  /** Oldest first. A page is shorter than its limit only at the end. */
  async list(filter: SnapshotFilter = {}): Promise<ActorSnapshot[]> {
    const { after, limit, ...query } = parseArgument(snapshotFilter, filter, 'filter');
    const reader = await this.#engine.read();
    for (let leftOut = 0; ;) {
      const rows = await reader.rows({ ...query, createdAfter: after, limit: limit + leftOut });
      const views = rows.filter(isShown).flatMap((row) => {
        try {
          return this.#view(row);
        } catch (error) {
          return reader.skipIfDamaged(error) ?? [];
        }
      });
      if (views.length >= limit || rows.length < limit + leftOut) return views.slice(0, limit);
      leftOut = 2 * (rows.length - views.length);
    }
  }

  /** The built-in kinds, and then the ids of users' machines. */
  async kinds(): Promise<string[]> {
    const charts = await (await this.#engine.read()).find(chartKind, { states: ['described'] });
    return [...this.#builtIn.keys(), ...charts.map(({ id }) => id)];
  }

  /** The kind's config with names in place of its code. `createMachine` takes it. */
  async chart(kind: string): Promise<ChartConfig | undefined> {
    const builtIn = this.#builtIn.get(parseArgument(nameArgument, kind, 'kind'));
    return builtIn ? fromJsonText(configJson(builtIn.machine)) : readChart(await this.#engine.read(), kind);
  }

  #view(row: ActorRow): ActorSnapshot {
    return viewOfRow(row, this.#builtIn.has(row.kind));
  }
}

/** @internal Throws `actor_damaged`. */
export function viewOfRow(row: ActorRow, isBuiltIn: boolean): ActorSnapshot {
  const { kind, id, state, session, createdSeq, changedSeq } = row;
  try {
    const view = { kind, id, state, session: session ?? undefined, createdSeq, changedSeq };
    if (!isBuiltIn) return { ...view, ...partsOfUsers(readSaved(row)) };
    const { persisted, timers } = parseRow(row);
    const parent = isActivity(row) ? parseActivityContext(persisted.context).work.parent : undefined;
    return { ...view, snapshot: withTokensHidden(row), timers: timers.map(viewOfTimer), parent };
  } catch (cause) {
    throw hasCode(cause, 'actor_damaged') ? cause : damagedActor(row, cause);
  }
}

function partsOfUsers({ saved, timers }: SavedActor) {
  const { marks: _, place, unlisted: __, system: ___, spent: ____, ...snapshot } = saved;
  const children = childrenOf(saved).map(({ name, src, kind, id }) => ({ name, src, kind, id }));
  return {
    snapshot,
    timers: timers.map(viewOfTimer),
    parent: place && nameOf(place.parent),
    children: children.length > 0 ? children : undefined,
  };
}

function viewOfTimer({ event, dueAt, from, failures }: Message): ActorSnapshot['timers'][number] {
  return {
    event: event.type,
    dueAt: isoTime(dueAt),
    ...(from && { sender: from }),
    ...(failures && { failures }),
  };
}

const isShown = ({ kind }: ActorRow) => kind !== chartKind.machine.id;
