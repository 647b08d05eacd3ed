import { isMachineSnapshot, type Snapshot } from 'xstate';
import { fromJsonText } from '../../../base/json-text.js';
import { keyOf } from '../../engine/actor-kind.js';
import type { ActorReader } from '../../engine/actor-reader.js';
import { persist } from '../../engine/step.js';
import type { ActorName, ActorRow } from '../../engine/store.js';
import type { Chart } from '../charts/charts.js';
import { shownAs } from '../charts/reducers.js';
import { isActivity, type ActivityData } from '../invoked/activity-kind.js';
import { snapshotOf, tooNew } from '../steps/machine-step.js';
import { asError, unpack, type Packed } from '../steps/packing.js';
import type { Reference, Refs } from '../steps/references.js';
import { childrenOf, readSaved, type Registry, type Saved } from '../steps/saved-actor.js';
import { TreeStep, type Surroundings } from '../steps/tree-step.js';
import { upgrade } from '../steps/upgrade.js';

/** An actor as it was read. An activity's snapshot is made of its row and its `data`. */
export interface Member {
  row: ActorRow;
  data?: string | undefined;
}

export interface RelativesHost {
  chartOf(kind: string): Chart | undefined;
  now(): number;
}

export const RUNNERS_DIED = {
  name: 'ActivityLost',
  message: 'Every process that ran this activity died before it ended.',
  code: 'activity_lost',
};

/**
 * The rows behind the references of one tree. XState reads an actor's snapshot synchronously, and a store cannot
 * be read so, so they are fetched beforehand.
 */
export class Relatives implements Surroundings {
  readonly refs: Refs;
  readonly members = new Map<string, Member>();
  /** What has been asked for and was not at hand. */
  readonly missed = new Map<string, ActorName>();
  readonly #root: ActorName;
  readonly #host: RelativesHost;
  readonly #known: ReadonlyMap<string, Member> | undefined;
  readonly #sought = new Set<string>();
  readonly #views = new WeakMap<ActorRow, Snapshot<unknown>>();
  #registry: { of: ActorRow; entries: Registry } | undefined;

  /** What `known` has is not fetched again, unless it is said to have changed. */
  constructor(root: ActorName, refs: Refs, host: RelativesHost, known?: Relatives) {
    this.#root = root;
    this.refs = refs;
    this.#host = host;
    this.#known = known?.members;
  }

  /** Fetches all that an actor can reach: those below it, its parent and root, and what it or the root refers to. */
  async fetchAround(reader: ActorReader, saved: Saved): Promise<void> {
    const withThoseBelow = async (name: ActorName): Promise<unknown> => {
      const row = await this.fetch(reader, name);
      return row && !isActivity(row) && Promise.all(childrenIn(row).map(withThoseBelow));
    };
    const unknown = childrenOf(saved).filter((child) => !this.#known?.has(keyOf(child)));
    await Promise.all(unknown.map(withThoseBelow));
    if (saved.place || saved.marks || saved.system) await this.fetchFor(reader, saved, saved.place?.parent);
  }

  /** Fetches the actors that a value refers to, the root, those that have a `systemId`, and `parent`. */
  async fetchFor(reader: ActorReader, { marks = [] }: Packed<object>, parent?: ActorName): Promise<void> {
    const fetchAll = (names: (ActorName | undefined)[]) =>
      Promise.all(names.map(async (name) => name && this.fetch(reader, name)));
    await fetchAll([this.#root, parent, ...marks.map(({ to }) => to)]);
    await fetchAll(Object.values(this.#storedRegistry() ?? {}));
  }

  /** Gives the row, unless it has been fetched before or there is none. */
  async fetch(reader: ActorReader, name: ActorName, hasChanged = false): Promise<ActorRow | undefined> {
    const key = keyOf(name);
    if (this.#sought.has(key) || (!hasChanged && this.#known?.has(key))) return undefined;
    this.#sought.add(key);
    const row = await reader.row(name);
    if (row) this.keep({ row, data: isActivity(row) ? await reader.payload({ row }, 'data') : undefined });
    return row;
  }

  /** Unless it has a later row of that actor. */
  keep(member: Member): void {
    const key = keyOf(member.row);
    if (member.row.changedSeq > (this.members.get(key)?.row.changedSeq ?? 0)) this.members.set(key, member);
  }

  snapshotOf(actor: Reference): Snapshot<unknown> {
    return this.view(this.#require(actor));
  }

  registry(): Registry {
    this.#require(this.#root);
    return this.#storedRegistry() ?? {};
  }

  /** The same object each time, for as long as the row is the same. */
  view({ row, data }: Member): Snapshot<unknown> {
    let view = this.#views.get(row);
    if (!view)
      this.#views.set(
        row,
        (view = isActivity(row) ? this.viewOfActivity(row.state, data) : this.#viewOfActor(row)),
      );
    return view;
  }

  /** In the form that `createActor` restores, with the snapshots of its children inside. */
  persisted(row: ActorRow): Snapshot<unknown> {
    const plain = (view: object) => fromJsonText<Snapshot<unknown>>(JSON.stringify(view));
    const view = this.view(this.members.get(keyOf(row))?.row === row ? this.#require(row) : { row });
    if (!isMachineSnapshot(view)) return plain(view);
    const { saved } = readSaved(row);
    const children = Object.values(saved.children).map(({ name, src, ...child }) => {
      const { row: itsRow } = this.#require(child);
      const systemId = Object.entries(this.registry()).find(([, { id }]) => id === child.id)?.[0];
      return [name, { src, systemId, snapshot: this.persisted(itsRow) }] as const;
    });
    return plain({ ...persist(view), children: Object.fromEntries(children) });
  }

  viewOfActivity(state: string, data: string | undefined): Snapshot<unknown> {
    const { input, context, output, error } = unpack(
      fromJsonText<ActivityData | undefined>(data) ?? {},
      this.refs,
    );
    const rest = { status: 'active', output: undefined, error: undefined, input, context };
    if (state === 'done' || state === 'unheard') return { ...rest, status: 'done', output };
    if (state === 'failed') return { ...rest, status: 'error', error: error ?? asError(RUNNERS_DIED) };
    return { ...rest, status: state === 'stopped' || state === 'left' ? 'stopped' : 'active' };
  }

  /** An actor of an earlier version is shown as its migration would leave it, and stays as it is. */
  #viewOfActor(row: ActorRow): Snapshot<unknown> {
    const actor = readSaved(row);
    const chart = this.#host.chartOf(row.kind);
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- without the machine, the stored form is the nearest thing
    if (!chart) return unpack(actor.saved, this.refs) as Snapshot<unknown>;
    if (row.version > chart.version) throw tooNew(row, chart);
    if (row.version === chart.version) return shownAs(chart, snapshotOf(actor, chart, this.refs));
    return shownAs(chart, upgrade(new TreeStep(this, this.#host.now()), actor, chart).snapshot);
  }

  #storedRegistry(): Registry | undefined {
    const key = keyOf(this.#root);
    const row = (this.members.get(key) ?? this.#known?.get(key))?.row;
    if (row && this.#registry?.of !== row)
      this.#registry = { of: row, entries: (mayHaveRegistry(row) && readSaved(row).saved.system) || {} };
    return this.#registry?.entries;
  }

  #require(name: ActorName): Member {
    const key = keyOf(name);
    const member = this.members.get(key);
    if (member) return member;
    if (!this.#sought.has(key)) this.missed.set(key, name);
    throw new Error(
      `The snapshot of ${name.kind} ${name.id} is not at hand: it has been removed, or is no near relative. Use \`actors.find\`.`,
    );
  }
}

/** Saves parsing the root of a large tree, as nearly every tree has no `systemId`. */
export const mayHaveRegistry = (root: ActorRow): boolean => root.snapshot.includes('"system":{');

/** A damaged child is reported when it is used, and does not keep its parent from being read. */
export function savedUnlessDamaged(row: ActorRow): Saved | undefined {
  try {
    return readSaved(row).saved;
  } catch {
    return undefined;
  }
}

function childrenIn(row: ActorRow): ActorName[] {
  const saved = savedUnlessDamaged(row);
  return saved ? childrenOf(saved) : [];
}
