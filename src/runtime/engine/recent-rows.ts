import { keyOf, type StoredActor } from './actor-kind.js';
import type { ActorName, ActorRow } from './store.js';

const MOST_ROWS = 2000;
/** A smaller snapshot is quick for its driver to parse again. */
const LARGE_CHARACTERS = 4096;
/** Of the rows that drivers decode. Users choose their size. */
const MOST_CHARACTERS = 4 * 1024 * 1024;

interface Entry {
  row: ActorRow;
  /** Missing if a driver decodes the row itself. */
  actor?: StoredActor;
}

/** Each actor's row as last seen. It is trusted only when the stored one is the same, so it is never stale. */
export class RecentRows {
  readonly #entries = new Map<string, Entry>();
  #characters = 0;

  /** It may have changed since. */
  lastSeen(actor: ActorName): ActorRow | undefined {
    return this.#entries.get(keyOf(actor))?.row;
  }

  decoded(row: ActorRow): StoredActor | undefined {
    return this.#entryOf(row)?.actor;
  }

  keepDecoded(actor: StoredActor): void {
    this.#put({ row: actor.row, actor });
  }

  /**
   * Gives the object that this row was last time. A driver keeps what it has parsed by that, and SQLite gives a new
   * one for each read. So a parent of a thousand would be parsed and checked again for each child that ends.
   */
  recall(row: ActorRow): ActorRow {
    return this.#entryOf(row)?.row ?? this.keepIfLarge(row);
  }

  keepIfLarge(row: ActorRow): ActorRow {
    if (row.snapshot.length >= LARGE_CHARACTERS && charactersOf({ row }) <= MOST_CHARACTERS)
      this.#put({ row });
    return row;
  }

  #entryOf(row: ActorRow): Entry | undefined {
    const entry = this.#entries.get(keyOf(row));
    return entry && holdSameActor(entry.row, row) ? entry : undefined;
  }

  #put(entry: Entry): void {
    const key = keyOf(entry.row);
    this.#characters += charactersOf(entry) - charactersOf(this.#entries.get(key));
    if (this.#entries.size >= MOST_ROWS || this.#characters > MOST_CHARACTERS) {
      this.#entries.clear();
      this.#characters = charactersOf(entry);
    }
    this.#entries.set(key, entry);
  }
}

const charactersOf = (entry: Entry | undefined) =>
  entry && !entry.actor ? entry.row.snapshot.length + entry.row.timers.length : 0;

function holdSameActor(a: ActorRow, b: ActorRow): boolean {
  return (
    a.snapshot === b.snapshot &&
    a.timers === b.timers &&
    a.dueAt === b.dueAt &&
    a.state === b.state &&
    a.version === b.version &&
    a.createdSeq === b.createdSeq &&
    a.changedSeq === b.changedSeq
  );
}
