import type { OverlaySource } from './overlay.js';
import {
  Conflict,
  type ActorFilter,
  type ActorRow,
  type KindAndKey,
  type Read,
  type StoreReader,
} from './store.js';

/** A transaction that has read more than this rests on the whole store, which is cheaper to check. */
const MOST_READS = 2000;

/**
 * Reads for an optimistic transaction, and notes what it rests on. A look-up counts even if it found nothing:
 * no index makes a key unique, so that is all that keeps two hosts from both creating its actor.
 */
export class ReadSet implements OverlaySource {
  /** Keys that were taken to be new, with no read. */
  readonly unusedKeys: KindAndKey[] = [];
  readonly #store: StoreReader;
  readonly #head: number;
  readonly #onAnswer: () => void;
  readonly #reads = new Map<string, Read>();
  #isWholeStore = false;

  /** `onAnswer` is called as each read ends. */
  constructor(store: StoreReader, head: number, onAnswer: () => void) {
    this.#store = store;
    this.#head = head;
    this.#onAnswer = onAnswer;
  }

  get reads(): Read[] | 'all' {
    return this.#isWholeStore || this.#reads.size > MOST_READS ? 'all' : [...this.#reads.values()];
  }

  getActor: StoreReader['getActor'] = async (kind, id) => {
    this.#note(kind, 'id', [id]);
    const row = await this.#store.getActor(kind, id).finally(this.#onAnswer);
    return row && this.#found(row);
  };

  getPayload: StoreReader['getPayload'] = (kind, id, name) => {
    this.#note(kind, 'id', [id]);
    return this.#store.getPayload(kind, id, name).finally(this.#onAnswer);
  };

  findActors: StoreReader['findActors'] = async (query) => {
    this.#noteFilter(query);
    return (await this.#store.findActors(query).finally(this.#onAnswer)).map((row) => this.#found(row));
  };

  countActors: StoreReader['countActors'] = (filter) => {
    // An actor's key may change, and a count does not say whom it has counted.
    if (!filter.roughly) this.#noteFilter({ ...filter, keys: undefined });
    return this.#store.countActors(filter).finally(this.#onAnswer);
  };

  firstInLine: StoreReader['firstInLine'] = async (line, limit) => {
    this.#note(line.kind, 'group', [line.group]);
    return (await this.#store.firstInLine(line, limit).finally(this.#onAnswer)).map((row) =>
      this.#found(row),
    );
  };

  readJournal: StoreReader['readJournal'] = (after, limit) => {
    this.#isWholeStore = true;
    return this.#store.readJournal(after, limit).finally(this.#onAnswer);
  };

  /** Every commit checks that no timer has fallen due. */
  soonestTimers: StoreReader['soonestTimers'] = (...query) =>
    this.#store.soonestTimers(...query).finally(this.#onAnswer);

  /** By its narrowest condition alone. The others could only spare a conflict. */
  #noteFilter({ kind, keys, session, group, states }: ActorFilter): void {
    if (kind === undefined) this.#isWholeStore = true;
    else if (keys) this.#note(kind, 'key', keys);
    else if (session !== undefined) this.#note(kind, 'session', [session]);
    else if (group !== undefined) this.#note(kind, 'group', [group]);
    else if (states) this.#note(kind, 'state', states);
    else this.#note(kind, 'kind', [kind]);
  }

  #note(kind: string, by: Read['by'], values: readonly string[]): void {
    for (const value of values) this.#reads.set(`${by} ${kind.length} ${kind}${value}`, { kind, by, value });
  }

  /** A row from after the head would share its numbers with this transaction's own. */
  #found(row: ActorRow): ActorRow {
    this.#note(row.kind, 'id', [row.id]);
    if (row.changedSeq > this.#head) throw new Conflict({ wasBehind: true });
    return row;
  }
}
