import type { ActorName, ActorRow, Changes, StoreReader } from './store.js';
import type { Indexing } from './store-search.js';

/**
 * The part of the store's port that moves, removes and examines data. It works beside the engine, and does one
 * thing at a time. A reader is good only until its callback settles, and whatever a callback throws is passed on.
 * @internal
 */
export interface StoreUpkeep {
  /** Shows the store as it is at one moment, however long `look` takes. It holds no writer up. */
  view<T>(look: (view: StoreView) => Promise<T>): Promise<T>;

  /** Calls `plan` under the write lock, and does all that it gives, or nothing. */
  amend(plan: (reader: StoreReader) => Promise<Amendment>): Promise<void>;

  /**
   * Fills a store whose journal has never had an entry, and refuses any other with `store_not_empty`. Nobody
   * sees a row before `fill` resolves, and then everybody sees all. It gives the journal's head, which may lie
   * past the last entry. `fill` may be slow.
   */
  load(fill: (draft: StoreDraft) => Promise<number>): Promise<void>;

  /**
   * Present if the store is a SQLite database. Copies it as it is at one moment, and holds no writer up. The file
   * is private, appears only once it is whole, and replaces only an earlier copy. Its faults are `invalid_export`.
   */
  copyTo?(path: string, signal: AbortSignal): Promise<{ actors: number }>;

  /** The checks that only this sort of store can make, by name. They change no data. */
  checks: Record<string, Check>;

  /** Safe to call twice. */
  close(): void;
}

/** @internal */
export interface StoreView extends StoreReader {
  /** The next actors by `createdSeq`: one at least while any is left, and few enough to hold in memory. */
  wholeActors(createdAfter: number): Promise<WholeActor[]>;
}

/** @internal */
export interface WholeActor extends ActorRow {
  /** By name. */
  payloads: Record<string, string>;
}

/** @internal The removals come first. They never lower the journal's head. */
export interface Amendment {
  /** Each goes with its payloads. */
  removedActors?: readonly ActorName[];
  /** Each stays, and loses its payloads. */
  emptiedActors?: readonly ActorName[];
  /** By `seq`. The entry of a stored actor's last change must stay. */
  removedEntries?: readonly number[];
  changes?: Changes;
  indexing?: Indexing;
}

/** @internal Its reads see what has been written to it. */
export interface StoreDraft extends StoreReader {
  /** The journal's numbers rise, and may have gaps. */
  write(changes: Changes): Promise<void>;
}

/** Gives nothing if all is well. It may reject. */
export type Check = () => Promise<Finding[]>;

export interface Finding {
  /** A `warning` may be as it was meant. */
  severity: 'problem' | 'warning';
  message: string;
  mend: string;
}

export const ACTORS_PER_PAGE = 250;
/** A page ends with the actor that takes it past this. */
export const BYTES_PER_PAGE = 4 * 1024 * 1024;
