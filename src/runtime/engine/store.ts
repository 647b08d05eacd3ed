import type { Clock } from '../../base/clock.js';
import { HandraiseError } from '../../base/error.js';
import type { StoreSearch } from './store-search.js';
import type { StoreUpkeep } from './store-upkeep.js';

/**
 * The port that every store implements. A store keeps rows and knows nothing of statecharts.
 *
 * Every method rejects with a `HandraiseError` whose code begins with `store_`, or with `closed` after
 * `close()`. Times are milliseconds since the epoch. Well-formed text comes back exactly as written.
 */
export interface Store extends StoreReader {
  /** Made with the store, and the same from every process and path that reaches it. */
  readonly id: string;
  /** Present if the store is on a server, which hosts share and from which one may be cut off. */
  readonly server?: StoreServer;

  /**
   * Takes the store's one write lock. The wait is fair, leaves the event loop free, and ends in
   * `store_busy`. The engine ends each transaction before it begins the next. A store whose lock is far away
   * grants the wish for an optimistic transaction, and any other passes over it. With `upToDate` it first asks
   * what others have committed, however lately it has heard.
   */
  begin(wish?: { optimistic: boolean; upToDate?: boolean }): Promise<StoreTransaction>;

  /**
   * Calls `onRing` soon after another connection commits, until the returned function is called. A ring is
   * only a hint: it may be lost, merged or spurious. Listening never throws or keeps the process alive.
   */
  listen(onRing: () => void): () => void;

  /** Its code is loaded at first use. The caller closes it. */
  openUpkeep(): Promise<StoreUpkeep>;

  /** Its code is loaded at first use. It closes with the store. */
  openSearch(): Promise<StoreSearch>;

  /** Safe to call twice. */
  close(): Promise<void>;
}

interface StoreServer {
  /** The time that all its hosts agree on. */
  clock: Clock;
  /** The runtime has begun to close: wait only a moment more for a server that is away. */
  windDown(): void;
  /** A count that rises while a large value is on its way to or from the server. */
  transferProgress(): number;
}

/** Reads see all that was committed before they began, and never a part of a commit. */
export interface StoreReader {
  getActor(kind: string, id: string): Promise<ActorRow | undefined>;
  /** Uses an index for every query that has `keys`, `states`, `session`, `group` or `idPrefix`. */
  findActors(query: ActorQuery): Promise<ActorRow[]>;
  /** Highest first, and then oldest first. It sorts all that the filter lets by: an index would cost every commit. */
  sortActors(query: SortedQuery): Promise<ActorRow[]>;
  countActors(filter: ActorCount): Promise<number>;
  /** One for each state that an actor has been in, in no set order. It reads no actor: commits keep the counts. */
  countStates(): Promise<StateCount[]>;
  /** Each group that has an actor of the kind, once, in no set order. Uses an index. */
  groupsOf(kind: string): Promise<string[]>;
  /** Each state that an actor of the kind is in, once, in no set order. Uses an index. */
  statesOf(kind: string): Promise<string[]>;
  /** The actors of a group that have a rank: highest first, and then oldest first. Uses an index. */
  firstInLine(line: Line, limit: number): Promise<ActorRow[]>;
  /** The actors that have any of these names in their audience, oldest first. Uses an index. */
  findByAudience(
    names: readonly string[],
    page: { createdAfter: number; limit: number },
  ): Promise<ActorRow[]>;
  /** The actors that have a timer, soonest first; ties go by `createdSeq`. */
  soonestTimers(limit: number, exceptKinds?: readonly string[]): Promise<TimerRow[]>;
  getPayload(kind: string, id: string, name: string): Promise<string | undefined>;
  /** The entries whose `seq` is above `after`, in order. */
  readJournal(after: number, limit: number): Promise<JournalRow[]>;
  /** One actor's entries in that range, in order. It may scan the range: the journal needs no index by actor. */
  readHistory(actor: ActorName, range: { after: number; through: number }): Promise<JournalRow[]>;
  /** The highest `seq` ever committed, or 0. */
  journalHead(): Promise<number>;
}

/**
 * Holds the write lock until `commit` or `rollback` settles, whether or not it succeeds. A commit that rejects
 * has written nothing, unless the code is `store_in_doubt`. After `TransactionLost`, the engine begins again.
 */
export interface StoreTransaction extends StoreReader {
  /** It has the lock only inside `commit`. Its `journalHead` may be old, and each read shows that moment or a later. */
  readonly isOptimistic?: boolean;
  /** For an optimistic one, and with no read: whether it would be a good guess that no actor has the key. */
  seemsUnused?(key: KindAndKey): boolean;
  /**
   * Writes all or nothing. Once it resolves, the changes survive a power cut and the bell has rung. An optimistic
   * commit rejects with `Conflict` unless its premises hold, even if it changes nothing. It gives how far others
   * have moved the head, and has added that to each number in `changes` that lay above its own head.
   */
  commit(changes: Changes, premises?: Premises): Promise<number | void>;
  /** Never rejects, and does nothing once the transaction has ended. */
  rollback(): Promise<void>;
}

/** What an optimistic transaction rests on. The first two are about all that others have committed since its head. */
export interface Premises {
  /** No entry of the journal is about an actor that one of these covers. */
  reads: Read[] | 'all';
  /** No actor that has changed has a timer which is due by then. */
  at: number;
  /** No actor has one of these now, however long ago it was stored. They were guessed, and not read. */
  unusedKeys?: readonly KindAndKey[];
}

export interface KindAndKey {
  kind: string;
  key: string;
}

/** It covers the actors of the kind that now have this value, and for a state, those that have left it too. */
export interface Read {
  kind: string;
  by: 'id' | 'key' | 'session' | 'group' | 'state' | 'kind';
  value: string;
}

export interface Changes {
  /** Inserted, or replaced by kind and id. An actor's `createdSeq` never changes. */
  actors: ActorRow[];
  /** Inserted, or replaced by kind, id and name. Its actor is already stored, or among `actors`. */
  payloads: PayloadRow[];
  /** Numbered by the engine, upward from the head. */
  journal: JournalRow[];
}

export interface ActorName {
  kind: string;
  id: string;
}

export interface ActorRow extends ActorName {
  /** The `seq` of the journal entry that created it. Unique, and the order of every list. */
  createdSeq: number;
  /** The `seq` of the entry that last changed it. A command that stores either number must call `fixNumbers`. */
  changedSeq: number;
  /** The version of the machine that wrote the snapshot. */
  version: number;
  /** XState's persisted snapshot, as JSON. */
  snapshot: string;
  /** The pending delayed events, as JSON. */
  timers: string;
  /** When the first of those is due. */
  dueAt: number | null;
  /** The path of the active state, such as `running.leased`. */
  state: string;
  session: string | null;
  /** What the actor is looked up by, other than its id. Several actors may share one. */
  key: string | null;
  /** What it is a member of, such as a board. It never changes. */
  group: string | null;
  /** Present while it stands in its group's line. */
  rank: number | null;
  /**
   * With a `rank`, which part of that line it stands in. Without one, an audience of this one name: that takes no
   * statement of its own to write, which matters for the audience that most actors have.
   */
  lane: string | null;
  /**
   * Whom it waits for, by distinct names. It goes to an index alone, so no read gives it back, and an import works
   * it out again. A write without it leaves the index as it was.
   */
  audience?: readonly string[];
}

export interface Line {
  kind: string;
  group: string;
  /** By default, all lanes together. */
  lane?: string;
}

/** An actor must meet every condition that is given. An empty list matches nothing. */
export interface ActorFilter {
  /** It may be left out only when `createdAfter` is the one condition. */
  kind?: string;
  states?: readonly string[];
  session?: string;
  group?: string;
  keys?: readonly string[];
  /** Matched literally and with case. */
  idPrefix?: string;
  /** Only actors with a higher `createdSeq`. */
  createdAfter?: number;
  /** Only actors with a lower one. */
  createdBefore?: number;
}

export interface ActorCount extends ActorFilter {
  /** An optimistic commit need not check that the count still holds. */
  roughly?: boolean;
}

export interface ActorQuery extends ActorFilter {
  /** By `createdSeq`; the default is oldest first. */
  newestFirst?: boolean;
  limit: number;
}

export interface SortedQuery extends ActorFilter {
  by: 'rank' | 'changedSeq';
  /** Of the last row of the page before. */
  after?: { value: number; createdSeq: number };
  limit: number;
}

/** The value by which an actor with no rank is sorted. */
export const UNRANKED = Number.MIN_SAFE_INTEGER;

export interface StateCount {
  kind: string;
  state: string;
  /** How many are in it now, which may be none. */
  actors: number;
}

export interface TimerRow extends ActorName {
  dueAt: number;
}

/** A user's input or result. It is opaque, and lies beside the snapshot so that transitions stay cheap. */
export interface PayloadRow extends ActorName {
  name: string;
  text: string;
}

export interface JournalRow extends ActorName {
  seq: number;
  at: number;
  session: string | null;
  event: string;
  /** State paths, as in `ActorRow.state`. */
  from: string;
  to: string;
  by: string | null;
  /** Whatever else the kind of actor notes, as a JSON object. */
  detail: string;
}

/** From a transaction's read or commit: the store has lost it, for certain with nothing written. Begin again. */
export class TransactionLost extends HandraiseError {
  constructor(message: string) {
    super('store_unreachable', message);
  }
}

/** An optimistic transaction cannot be committed, and nothing is written. Its commands are run again. */
export class Conflict extends TransactionLost {
  /** Another optimistic try would end in the same way. */
  readonly needsLock: boolean;
  /** It has read a row from after the head that it began at. */
  readonly wasBehind: boolean;

  constructor({ needsLock = false, wasBehind = false } = {}) {
    super('Another process has changed what this transaction had read.');
    this.needsLock = needsLock;
    this.wasBehind = wasBehind;
  }
}
