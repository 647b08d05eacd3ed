import { holdSameActor, keyOf } from './actor-kind.js';
import type { ActorRow } from './store.js';

/** A smaller snapshot is quick to parse again. */
const LARGE_CHARACTERS = 4096;
const MOST_CHARACTERS = 4 * 1024 * 1024;

const lengthOf = ({ snapshot, timers }: ActorRow) => snapshot.length + timers.length;

/**
 * A driver keeps what it has parsed by the row's object, and SQLite gives a new object for each read. So a parent of
 * a thousand would be parsed and checked again for each child that ends.
 */
export class LargeRows {
  readonly #latest = new Map<string, ActorRow>();
  #characters = 0;

  /** Gives the object that this row was last time, if it is the same in every way. So it is never stale. */
  recall(row: ActorRow): ActorRow {
    const known = this.#latest.get(keyOf(row));
    return known && holdSameActor(known, row) ? known : this.keep(row);
  }

  keep(row: ActorRow): ActorRow {
    const length = lengthOf(row);
    if (row.snapshot.length < LARGE_CHARACTERS || length > MOST_CHARACTERS) return row;
    const replaced = this.#latest.get(keyOf(row));
    this.#characters += length - (replaced ? lengthOf(replaced) : 0);
    if (this.#characters > MOST_CHARACTERS) {
      this.#latest.clear();
      this.#characters = length;
    }
    this.#latest.set(keyOf(row), row);
    return row;
  }
}
