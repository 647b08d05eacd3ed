import { actorKey } from '../../../runtime/engine/actor-kind.js';
import { lineOrder, matches, standsIn } from '../../../runtime/engine/row-filter.js';
import type {
  ActorFilter,
  ActorQuery,
  ActorRow,
  Changes,
  KindAndKey,
  Line,
  StoreReader,
} from '../../../runtime/engine/store.js';

const MOST_REMEMBERED_ROWS = 5000;
const MOST_REMEMBERED_CHARACTERS = 32 * 1024 * 1024;
/** A state with more actors than this is left to the store's indexes. */
const MOST_IN_STATE = 250;
/** How far the journal moves on before a crowded state is looked at again. */
const CROWDED_FOR_ENTRIES = 20_000;
const MOST_LINES = 100;
export const MOST_READ_AHEAD = 100;

/** The start of a line. */
interface Front {
  line: Line;
  members: Map<string, ActorRow>;
  /** Every row up to this place is a member. Absent if the whole line is. */
  end: ActorRow | undefined;
}

type Finder = Pick<StoreReader, 'findActors' | 'countActors'>;

/**
 * A writer's cache of the store, as at one entry of the journal: recent rows, all the actors of each
 * state that has few, and the front of each line. Only one transaction at a time reads and changes it.
 */
export class WorkingSet {
  #head: number;
  readonly #rows = new Map<string, ActorRow>();
  /** Of those rows. */
  readonly #keys = new Set<string>();
  #characters = 0;
  /** By kind, state and id. */
  readonly #wholeStates = new Map<string, Map<string, Map<string, ActorRow>>>();
  readonly #crowdedUntil = new Map<string, number>();
  readonly #fronts = new Map<string, Front>();

  constructor(head: number) {
    this.#head = head;
  }

  get head(): number {
    return this.#head;
  }

  /** `changed` is every row that differs between the head that it knew and this one. */
  advance(head: number, changed: readonly ActorRow[]): void {
    this.#head = head;
    for (const [key, front] of this.#fronts) {
      for (const row of changed) if (row.kind === front.line.kind) place(row, front);
      if (front.members.size > MOST_IN_STATE) this.#fronts.delete(key);
    }
    for (const row of changed) {
      this.remember(row);
      const states = this.#wholeStates.get(row.kind);
      for (const members of states?.values() ?? []) members.delete(row.id);
      if ((states?.get(row.state)?.set(row.id, row).size ?? 0) <= MOST_IN_STATE) continue;
      states?.delete(row.state);
      this.#markCrowded(row.kind, row.state);
    }
  }

  /** For this writer's own commit. */
  noteCommit({ actors, journal }: Changes): void {
    this.advance(journal.at(-1)?.seq ?? this.#head, actors);
  }

  remember(row: ActorRow): void {
    this.#characters += row.snapshot.length;
    if (this.#rows.size >= MOST_REMEMBERED_ROWS || this.#characters > MOST_REMEMBERED_CHARACTERS) {
      this.#rows.clear();
      this.#keys.clear();
      this.#characters = 0;
    }
    this.#rows.set(actorKey(row.kind, row.id), row);
    if (row.key !== null) this.#keys.add(actorKey(row.kind, row.key));
  }

  hasSeen({ kind, key }: KindAndKey): boolean {
    return this.#keys.has(actorKey(kind, key));
  }

  recall(kind: string, id: string): ActorRow | undefined {
    return this.#rows.get(actorKey(kind, id));
  }

  async find(query: ActorQuery, store: Finder): Promise<ActorRow[]> {
    const rows = await this.#matching(query, store);
    const direction = query.newestFirst ? -1 : 1;
    const inOrder = rows?.sort((a, b) => direction * (a.createdSeq - b.createdSeq)).slice(0, query.limit);
    return inOrder ?? store.findActors(query);
  }

  async count(filter: ActorFilter, store: Finder): Promise<number> {
    return (await this.#matching(filter, store))?.length ?? store.countActors(filter);
  }

  /** The first `limit` in the line, and those behind them that are known too. */
  async frontOf(line: Line, limit: number, store: Pick<StoreReader, 'firstInLine'>): Promise<ActorRow[]> {
    const key = JSON.stringify(line);
    const front = this.#fronts.get(key);
    // A writer's own new rows are renumbered after they are placed, which may put them behind the end.
    const known = front ? [...front.members.values()].filter((row) => isWithin(row, front)) : [];
    if (front && (!front.end || known.length >= limit)) return known.sort(lineOrder);

    // Whoever has used up one front is likely to go on claiming.
    const wanted = front ? limit + MOST_READ_AHEAD : limit;
    const rows = await store.firstInLine(line, wanted);
    if (this.#fronts.size >= MOST_LINES) this.#fronts.clear();
    const members = new Map(rows.map((row) => [row.id, row]));
    if (wanted > 0) this.#fronts.set(key, { line, members, end: rows[wanted - 1] });
    return rows;
  }

  /** Every match, in no order, or nothing if only the store can tell. It may load states that it has not seen. */
  async #matching(filter: ActorFilter, store: Finder): Promise<ActorRow[] | undefined> {
    const { kind, states } = filter;
    if (kind === undefined || states === undefined) return undefined;
    if (states.some((state) => (this.#crowdedUntil.get(actorKey(kind, state)) ?? 0) > this.#head))
      return undefined;
    const known = this.#wholeStates.get(kind) ?? new Map<string, Map<string, ActorRow>>();
    this.#wholeStates.set(kind, known);

    const unseen = states.filter((state) => !known.has(state));
    if (unseen.length > 0) {
      const rows = await store.findActors({ kind, states: unseen, limit: MOST_IN_STATE + 1 });
      if (rows.length > MOST_IN_STATE) {
        for (const state of unseen) this.#markCrowded(kind, state);
        return undefined;
      }
      for (const state of unseen) known.set(state, new Map());
      for (const row of rows) known.get(row.state)?.set(row.id, row);
    }
    const found: ActorRow[] = [];
    for (const state of new Set(states)) {
      for (const row of known.get(state)?.values() ?? []) if (matches(row, filter)) found.push(row);
    }
    return found;
  }

  #markCrowded(kind: string, state: string): void {
    this.#crowdedUntil.set(actorKey(kind, state), this.#head + CROWDED_FOR_ENTRIES);
  }
}

const isWithin = (row: ActorRow, { end }: Front) => !end || lineOrder(row, end) <= 0;

function place(row: ActorRow, front: Front): void {
  if (standsIn(row, front.line) && isWithin(row, front)) front.members.set(row.id, row);
  else front.members.delete(row.id);
}
