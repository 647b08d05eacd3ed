import type { ActorName, JournalRow } from './store.js';

/**
 * The part of the store's port that searches. Its index is a copy that no ordinary commit writes: whoever searches
 * brings it up to date from the journal, through `StoreUpkeep.amend`. An export leaves it out.
 * @internal
 */
export interface StoreSearch {
  /** The part of the journal that the index has been told of. Nothing, before the first time. */
  indexed(): Promise<JournalRange | undefined>;
  /** The entries whose `seq` is at most `through`, newest first. */
  readJournalBack(through: number, limit: number): Promise<JournalRow[]>;
  /** Latest first, and then by the highest `seq`. However far it must look, it holds no other read up for long. */
  find(query: SearchQuery): Promise<SearchMatch[]>;
}

/** @internal */
export interface JournalRange {
  after: number;
  through: number;
}

/** @internal */
export interface SearchEntry {
  /** Names it among all lists: the `createdSeq` of its actor, or the `seq` of the journal entry that it tells of. */
  seq: number;
  /** A `createdSeq`. The entry goes when its actor is removed or emptied. */
  actor: number;
  /** If given, the entry is written only while this is still the actor's. */
  changedSeq?: number;
  list: string;
  at: number;
  /** Neither text has U+0000 to U+0002, which PostgreSQL would store in another form. */
  tags: string;
  words: string;
}

/** @internal */
export interface Indexing {
  /** Inserted, or replaced by `seq`. */
  entries: readonly SearchEntry[];
  /** Joins the range that `indexed` gives, if the two touch. */
  range: JournalRange;
}

/** @internal It is matched anywhere in that field, literally and with case. */
export interface Sought {
  field: 'words' | 'tags';
  text: string;
}

/** @internal */
export interface SearchQuery {
  list: string;
  /** An entry must have one text from each of these lists. */
  wanted: readonly (readonly Sought[])[];
  /** The earliest `at`. */
  since: number;
  /** Only what comes after this in the order. */
  before: { at: number; seq: number };
  limit: number;
}

/** @internal The name is its actor's. */
export interface SearchMatch extends ActorName, Pick<SearchEntry, 'seq' | 'at' | 'tags'> {}
