import { actorKey } from './actor-kind.js';
import type { RowSource } from './actor-reader.js';
import { lineOrder, matches, standsIn } from './row-filter.js';
import {
  Conflict,
  type ActorCount,
  type ActorFilter,
  type ActorName,
  type ActorQuery,
  type ActorRow,
  type Changes,
  type JournalRow,
  type KindAndKey,
  type Line,
  type PayloadRow,
  type StoreReader,
  type TimerRow,
} from './store.js';

export type OverlaySource = RowSource & Pick<StoreReader, 'readJournal' | 'soonestTimers'>;

interface ChangedActor {
  /** As the store has it; absent for a new actor. */
  stored: ActorRow | undefined;
  row: ActorRow;
}

interface Front<Row> {
  rows: Row[];
  isWhole: boolean;
}

/** A transaction's changes, held in memory over the store until its one write. Reads see them. */
export class Overlay implements RowSource {
  /** A number of the journal has gone where `renumber` cannot reach it, so nobody else may commit first. */
  hasFixedNumbers = false;
  readonly #store: OverlaySource;
  readonly #head: number;
  /** For an optimistic transaction: every row that it has made, stored or not, since a caller may hold any. */
  readonly #madeRows: ActorRow[] | undefined;
  /** By kind and id, so that a query about one kind passes over a batch of another. */
  readonly #actors = new Map<string, Map<string, ChangedActor>>();
  readonly #payloads = new Map<string, PayloadRow>();
  readonly #journal: JournalRow[] = [];
  /** A transaction sees one state of the store, so each count is asked of it once. */
  readonly #storedCounts = new Map<string, number>();
  /** Likewise the front of each line, which a batch of claims would otherwise read again and again. */
  readonly #storedLines = new Map<string, Front<ActorRow>>();
  /** As `kind/key`: those that no stored actor has. */
  readonly #unusedKeys = new Set<string>();
  /** As `kind/id`: actors that the store lacks. */
  readonly #absent = new Set<string>();
  /** What is to be done once the changes are on disk, in order. */
  readonly effects: (() => void)[] = [];
  /** Actors that have been left a message, which this transaction may yet handle. */
  readonly posted: ActorName[] = [];
  /** The front of the store's timers, by the kinds that are left out. */
  readonly #storedTimers = new Map<string, Front<TimerRow>>();
  readonly #undo: (() => void)[] = [];

  constructor(store: OverlaySource, journalHead: number, { isOptimistic = false } = {}) {
    this.#store = store;
    this.#head = journalHead;
    this.#madeRows = isOptimistic ? [] : undefined;
  }

  /** For what must not be done on a view that may be old or torn. The commands are run again, under the lock. */
  requireLock(): void {
    if (this.#madeRows) throw new Conflict({ needsLock: true });
  }

  noteMade(row: ActorRow): void {
    this.#madeRows?.push(row);
  }

  /** Others have put that many entries before this transaction's. The rows change in place, for whoever holds them. */
  renumber(shift: number): void {
    for (const entry of this.#journal) entry.seq += shift;
    for (const row of this.#madeRows ?? []) {
      if (row.createdSeq > this.#head) row.createdSeq += shift;
      if (row.changedSeq > this.#head) row.changedSeq += shift;
    }
  }

  get nextSeq(): number {
    return this.#head + this.#journal.length + 1;
  }

  get changes(): Changes {
    return {
      actors: this.#changed().map(({ row }) => row),
      payloads: [...this.#payloads.values()],
      journal: this.#journal,
    };
  }

  /** Keeps what `work` writes only if it returns. Attempts may nest, and do not overlap. */
  async attempt<T>(work: () => Promise<T>): Promise<T> {
    const start = this.#undo.length;
    try {
      return await work();
    } catch (error) {
      for (const undo of this.#undo.splice(start).reverse()) undo();
      throw error;
    }
  }

  putActor(row: ActorRow, replaces: ActorRow | undefined): void {
    const ofKind = this.#actors.get(row.kind) ?? new Map<string, ChangedActor>();
    this.#actors.set(row.kind, ofKind);
    const earlier = ofKind.get(row.id);
    this.#set(ofKind, row.id, { stored: earlier ? earlier.stored : replaces, row });
  }

  putPayload(row: PayloadRow): void {
    this.#set(this.#payloads, payloadKey(row.kind, row.id, row.name), row);
  }

  appendToJournal(entry: Omit<JournalRow, 'seq'>): void {
    this.#journal.push({ seq: this.nextSeq, ...entry });
    this.#undo.push(() => this.#journal.pop());
  }

  afterCommit(effect: () => void): void {
    this.effects.push(effect);
    this.#undo.push(() => this.effects.pop());
  }

  /** The entries after that `seq`, this transaction's own among them. */
  async journalSince(after: number): Promise<JournalRow[]> {
    const stored = after < this.#head ? await this.#store.readJournal(after, this.#head - after) : [];
    return [...stored, ...this.#journal.slice(Math.max(0, after - this.#head))];
  }

  /** As this transaction has last written it. */
  changedRow({ kind, id }: ActorName): ActorRow | undefined {
    return this.#actors.get(kind)?.get(id)?.row;
  }

  async getActor(kind: string, id: string): Promise<ActorRow | undefined> {
    const row = this.#actors.get(kind)?.get(id)?.row;
    return row ?? (this.#absent.has(actorKey(kind, id)) ? undefined : this.#store.getActor(kind, id));
  }

  /** Reads them side by side, which a server answers in one round trip. It then remembers those that it has. */
  async readActorsAhead(names: readonly ActorName[]): Promise<void> {
    const read = async ({ kind, id }: ActorName) =>
      (await this.#store.getActor(kind, id)) ?? this.#absent.add(actorKey(kind, id));
    await Promise.all(names.map(read));
  }

  async getPayload(kind: string, id: string, name: string): Promise<string | undefined> {
    const changed = this.#actors.get(kind)?.get(id);
    const written = this.#payloads.get(payloadKey(kind, id, name))?.text;
    return written ?? (changed && !changed.stored ? undefined : this.#store.getPayload(kind, id, name));
  }

  /** Finds out in one read which of these keys are new, as nearly all are. Looking those up then costs none. */
  async readAhead(kind: string, keys: readonly string[]): Promise<void> {
    const rows = await this.#store.findActors({ kind, keys, limit: keys.length });
    if (rows.length === keys.length) return;
    const used = new Set(rows.map(({ key }) => key));
    for (const key of keys) if (!used.has(key)) this.noteUnused({ kind, key });
  }

  noteUnused({ kind, key }: KindAndKey): void {
    this.#unusedKeys.add(actorKey(kind, key));
  }

  async findActors(query: ActorQuery): Promise<ActorRow[]> {
    const { outdated, current } = this.#changedWithin(query);
    const stored = this.#hasOnlyUnusedKeys(query)
      ? []
      : await this.#store.findActors(outdated === 0 ? query : { ...query, limit: query.limit + outdated });
    const direction = query.newestFirst ? -1 : 1;
    return [...stored.filter((row) => !this.#isChanged(row)), ...current]
      .sort((a, b) => direction * (a.createdSeq - b.createdSeq))
      .slice(0, query.limit);
  }

  async countActors(filter: ActorCount): Promise<number> {
    const key = JSON.stringify(filter);
    const stored = this.#storedCounts.get(key) ?? (await this.#store.countActors(filter));
    this.#storedCounts.set(key, stored);
    const { outdated, current } = this.#changedWithin(filter);
    return stored - outdated + current.length;
  }

  async firstInLine(line: Line, limit: number): Promise<ActorRow[]> {
    const rows = await this.#unchangedFrontOf(line, limit);
    for (const { row } of this.#changed(line.kind)) if (standsIn(row, line)) rows.push(row);
    return rows.sort(lineOrder).slice(0, limit);
  }

  #unchangedFrontOf(line: Line, limit: number): Promise<ActorRow[]> {
    const read = (wanted: number) => this.#store.firstInLine(line, wanted);
    return this.#unchangedFront(this.#storedLines, JSON.stringify(line), read, limit);
  }

  /** The first rows of an ordered read that this transaction has not changed. It reads further only as needed. */
  async #unchangedFront<Row extends ActorName>(
    fronts: Map<string, Front<Row>>,
    key: string,
    read: (wanted: number) => Promise<Row[]>,
    limit: number,
  ): Promise<Row[]> {
    let front = fronts.get(key) ?? { rows: [], isWhole: false };
    for (;;) {
      const unchanged = front.rows.filter((row) => !this.#isChanged(row));
      if (front.isWhole || unchanged.length >= limit) return unchanged.slice(0, limit);
      const wanted = front.rows.length * 2 + limit;
      const rows = await read(wanted);
      fronts.set(key, (front = { rows, isWhole: rows.length < wanted }));
    }
  }

  /** The actors with a timer, soonest first. */
  async soonestTimers(limit: number, exceptKinds: readonly string[] = []): Promise<TimerRow[]> {
    const read = (wanted: number) => this.#store.soonestTimers(wanted, exceptKinds);
    const timers = await this.#unchangedFront(this.#storedTimers, JSON.stringify(exceptKinds), read, limit);
    for (const { kind, id, dueAt } of this.#changed().map(({ row }) => row)) {
      if (dueAt !== null && !exceptKinds.includes(kind)) timers.push({ kind, id, dueAt });
    }
    return timers.sort((a, b) => a.dueAt - b.dueAt).slice(0, limit);
  }

  /** How many of the store's matches have since been changed, and which changed actors match now. */
  #changedWithin(filter: ActorFilter): { outdated: number; current: ActorRow[] } {
    let outdated = 0;
    const current: ActorRow[] = [];
    for (const { stored, row } of this.#changed(filter.kind)) {
      if (stored && matches(stored, filter)) outdated++;
      if (matches(row, filter)) current.push(row);
    }
    return { outdated, current };
  }

  #hasOnlyUnusedKeys({ kind, keys }: ActorFilter): boolean {
    return (
      kind !== undefined &&
      keys !== undefined &&
      keys.every((key) => this.#unusedKeys.has(actorKey(kind, key)))
    );
  }

  #changed(kind?: string): ChangedActor[] {
    if (kind !== undefined) return [...(this.#actors.get(kind)?.values() ?? [])];
    return [...this.#actors.values()].flatMap((ofKind) => [...ofKind.values()]);
  }

  #isChanged({ kind, id }: { kind: string; id: string }): boolean {
    return this.#actors.get(kind)?.has(id) ?? false;
  }

  #set<V>(map: Map<string, V>, key: string, value: V): void {
    const earlier = map.get(key);
    map.set(key, value);
    this.#undo.push(() => (earlier === undefined ? map.delete(key) : map.set(key, earlier)));
  }
}

const payloadKey = (kind: string, id: string, name: string) => `${name}/${actorKey(kind, id)}`;
