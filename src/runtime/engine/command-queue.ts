import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Clock } from '../../base/clock.js';
import { HandraiseError } from '../../base/error.js';
import type { WaitLimit } from '../../base/wait-limit.js';
import type { ActorKind } from './actor-kind.js';
import { Contention } from './contention.js';
import { changedLast, notingRows } from './noted-rows.js';
import { Overlay } from './overlay.js';
import { ReadSet } from './read-set.js';
import { GaveUp, stallMsOf, StallTimer } from './stall.js';
import {
  Conflict,
  TransactionLost,
  type ActorName,
  type ActorRow,
  type Changes,
  type Store,
  type StoreTransaction,
} from './store.js';
import type { Timers } from './timers.js';
import { Transaction, type TransactionContext } from './transaction.js';

/** In real time, whatever the clock. It bounds how long other processes wait for the lock. */
const WORK_PER_TRANSACTION_MS = 10;
const MOST_QUEUED_COMMANDS = 100_000;
/** About as many as one transaction gets through. */
const COMMANDS_READ_AHEAD = 100;
/** How long a wait for the lock may last once the runtime is closing. */
const LOCK_WHILE_CLOSING_MS = 3000;
/** A transaction that has the lock cannot be called back, so a wait limit gives it this long to end. */
const TRANSACTION_MS = 5000;

/**
 * It only reads and sends through `tx`. If it throws, it leaves no trace. It may be run several times, and only the
 * last run counts: an earlier one may have seen the store as it no longer is.
 */
export type Command<T> = (tx: Transaction) => Promise<T>;

/** The key or the actor that a command will look up. It is only a hint, by which a batch shares one read. */
type Lookup = { kind: ActorKind; key: string | undefined } | { actor: ActorName };

export interface CommandOptions<T> {
  lookup?: Lookup;
  /** Once it is reached, a wait for a stalled store ends in `GaveUp`, or in `store_in_doubt` if the command has run. */
  waitLimit?: WaitLimit;
  /**
   * Runs after all the commands of the transaction, and replaces the value. If it throws, only it is undone. It is
   * skipped if commands are left for the next transaction, since it must not overtake any.
   */
  last?: ((tx: Transaction, value: T) => Promise<T>) | undefined;
  /** Called if the command commits after its caller was told `store_in_doubt`. It must not throw. */
  undo?: (value: T) => void;
}

interface Queued {
  lookup: Lookup | undefined;
  waitLimit: WaitLimit | undefined;
  /** It has run in the transaction that is under way. */
  hasRun: boolean;
  /** Its caller has gone, so it does not run from now on. */
  isGivenUp: boolean;
  run(tx: Transaction): Promise<Ran>;
  reject(error: unknown): void;
}

interface Ran {
  /** Answers the caller, once the commit is made. */
  answer: () => void;
  last?: (() => Promise<unknown>) | undefined;
}

interface QueueContext extends TransactionContext {
  store: Store;
  clock: Clock;
  timers: Timers;
  /** Called before the commands' callers go on. It must not throw. */
  onCommit(changes: Changes): void;
  /** Likewise, for a transaction that has only read: the row that was changed last. */
  onRead(row: ActorRow): void;
}

/** Group commit: all the commands of one turn of the event loop share a transaction, and its disk sync. */
export class CommandQueue {
  readonly #context: QueueContext;
  #queue: Queued[] = [];
  #draining: Promise<void> | undefined;
  #held: Promise<unknown> | undefined;
  readonly #contention = new Contention();
  /** For an optimistic transaction, from when its commit is sent. */
  #hasLock = false;
  #isClosing = false;
  readonly #flushes = new Set<() => void>();
  /** How many commands the last transaction began, if it was lost. The store may have prepared for just those. */
  #lostBatch = 0;

  constructor(context: QueueContext) {
    this.#context = context;
  }

  /** Commands run in the order of these calls. Resolves once the command's changes are on disk. */
  submit<T>(command: Command<T>, { lookup, waitLimit, last, undo }: CommandOptions<T> = {}): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#queue.length >= MOST_QUEUED_COMMANDS) {
        throw new HandraiseError(
          'limit_exceeded',
          `${MOST_QUEUED_COMMANDS} operations already wait for the store, which is the limit. Await some before you start more.`,
        );
      }
      const run = async (tx: Transaction): Promise<Ran> => {
        if (queued.isGivenUp) return { answer() {} };
        queued.hasRun = true;
        let value = await command(tx);
        return {
          answer: () => (queued.isGivenUp ? undo?.(value) : resolve(value)),
          last: last && (async () => (value = await last(tx, value))),
        };
      };
      const queued: Queued = { lookup, waitLimit, hasRun: false, isGivenUp: false, run, reject };
      this.#queue.push(queued);
      this.#draining ??= this.#drain();
    });
  }

  /** No transaction begins before this settles. */
  holdFor(event: Promise<unknown>): void {
    this.#held = Promise.allSettled([this.#held, event]).then(() => {});
  }

  /** For closing. Resolves when every command so far has been answered, or given up because the lock did not come. */
  async flush(): Promise<void> {
    this.#isClosing = true;
    if (this.#draining) await new Promise<void>((resolve) => this.#flushes.add(resolve));
  }

  #endFlushes(): void {
    for (const resolve of this.#flushes) resolve();
    this.#flushes.clear();
  }

  /** Lets the callers go whose wait limit is reached. The wait for the lock goes on, for whoever comes next. */
  #onStall(stalledMs: number): void {
    if (stalledMs < (this.#hasLock ? TRANSACTION_MS : stallMsOf(this.#context.store))) return;
    const isOverForAll = this.#isClosing && !this.#hasLock && stalledMs >= LOCK_WHILE_CLOSING_MS;
    for (const queued of this.#queue) {
      if (queued.isGivenUp || !(isOverForAll || queued.waitLimit?.isOver)) continue;
      queued.isGivenUp = true;
      if (queued.hasRun && this.#hasLock) queued.reject(commitUnanswered());
      else queued.reject(queued.waitLimit?.isOver ? new GaveUp() : closedWhileLocked());
    }
    if (this.#hasLock) return;
    const waiting = this.#queue.filter(({ isGivenUp }) => !isGivenUp);
    if (waiting.length < this.#queue.length) this.#queue = waiting;
    if (waiting.length === 0) this.#endFlushes();
  }

  async #drain(): Promise<void> {
    const stall = new StallTimer(this.#context.store, (stalledMs) => this.#onStall(stalledMs));
    while (this.#queue.length > 0) {
      await nextTurn();
      await this.#held;
      await this.#runTransaction(stall);
      if (this.#hasLock) stall.reset();
      this.#hasLock = false;
    }
    stall.stop();
    this.#draining = undefined;
    this.#endFlushes();
  }

  async #readAhead(overlay: Overlay): Promise<void> {
    const keysByKind = new Map<string, string[]>();
    const actors: ActorName[] = [];
    for (const { lookup } of this.#queue.slice(0, COMMANDS_READ_AHEAD)) {
      if (lookup && 'actor' in lookup) actors.push(lookup.actor);
      if (!lookup || 'actor' in lookup || lookup.key === undefined) continue;
      const keys = keysByKind.get(lookup.kind.machine.id) ?? [];
      keysByKind.set(lookup.kind.machine.id, keys);
      keys.push(lookup.key);
    }
    for (const [kind, keys] of keysByKind) if (keys.length > 1) await overlay.readAhead(kind, keys);
    if (actors.length > 1 && this.#context.store.server) await overlay.readActorsAhead(actors);
  }

  /** A lone command's key is nearly always new. Leaving that to the commit to check saves a round trip. */
  #guessKey(open: StoreTransaction, readSet: ReadSet, overlay: Overlay): void {
    const lookup = this.#queue.length === 1 && this.#contention.mayGuess ? this.#queue[0]?.lookup : undefined;
    if (!lookup || 'actor' in lookup || lookup.key === undefined) return;
    const key = { kind: lookup.kind.machine.id, key: lookup.key };
    if (!open.seemsUnused?.(key)) return;
    readSet.unusedKeys.push(key);
    overlay.noteUnused(key);
  }

  async #runTransaction(stall: StallTimer): Promise<void> {
    const ran: Ran[] = [];
    const batch = { begun: 0, size: this.#lostBatch };
    this.#lostBatch = 0;
    let open: StoreTransaction | undefined;
    let overlay: Overlay | undefined;
    try {
      const needsLock = this.#contention.needsLock || this.#context.timers.hasBacklog;
      open = await this.#context.store.begin({
        optimistic: !needsLock,
        upToDate: this.#contention.needsNews,
      });
      const { isOptimistic = false } = open;
      this.#hasLock = !isOptimistic;
      stall.reset();
      const queue = this.#queue;
      const head = await open.journalHead();
      const readSet = isOptimistic ? new ReadSet(open, head, () => stall.reset()) : undefined;
      // Until the commit has checked it, a row may be one that is only remembered.
      let lastRead: ActorRow | undefined;
      const source = notingRows(readSet ?? open, (row) => (lastRead = changedLast(row, lastRead ?? row)));
      overlay = new Overlay(source, head, { isOptimistic });
      if (readSet) this.#guessKey(open, readSet, overlay);
      const at = await this.#runCommands(overlay, ran, batch);

      const { changes, hasFixedNumbers } = overlay;
      let shift = 0;
      if (readSet) {
        // A read has stalled, and a caller has left the queue, having been told that nothing was changed.
        if (this.#queue !== queue) throw new Conflict();
        this.#hasLock = true;
        stall.reset();
        // An answer that changes nothing needs the check too: it may have come from an old view.
        const reads = hasFixedNumbers ? 'all' : readSet.reads;
        shift = (await open.commit(changes, { reads, at, unusedKeys: readSet.unusedKeys })) ?? 0;
        if (shift > 0) overlay.renumber(shift);
      } else await (changes.journal.length > 0 ? open.commit(changes) : open.rollback());

      this.#contention.noteCommit({ from: head, to: head + shift + changes.journal.length, hasFixedNumbers });
      this.#queue = this.#queue.slice(ran.length);
      for (const { answer } of ran) answer();
      for (const effect of overlay.effects) effect();
      if (lastRead && changes.journal.length === 0) this.#context.onRead(lastRead);
      this.#context.onCommit(changes);
    } catch (error) {
      await open?.rollback();
      for (const queued of this.#queue) queued.hasRun = false;
      if (error instanceof Conflict) {
        this.#contention.noteConflict(error, overlay?.hasFixedNumbers ?? false);
        return;
      }
      if (error instanceof TransactionLost && this.#contention.noteLoss()) {
        this.#lostBatch = batch.begun;
        return;
      }
      this.#contention.reset();
      // A fault before any command ran, such as a lock that never came, is a fault for all that wait.
      for (const queued of this.#queue.splice(0, ran.length || this.#queue.length)) queued.reject(error);
    }
  }

  /** Fires what is overdue, and runs `batch.size` commands, or with none given as many as time allows. Gives their time. */
  async #runCommands(overlay: Overlay, ran: Ran[], batch: { begun: number; size: number }) {
    const { clock, timers } = this.#context;
    let stopAt = performance.now() + WORK_PER_TRANSACTION_MS;
    const isTimeUp = () => performance.now() > stopAt;
    const tx = new Transaction(overlay, this.#context, Math.floor(clock.now()));
    if (!(await timers.fireOverdue(overlay, tx.at, isTimeUp))) return tx.at;

    // Timers that take all their time in every transaction must not leave it to one command.
    stopAt = performance.now() + WORK_PER_TRANSACTION_MS;
    await this.#readAhead(overlay);
    for (const queued of this.#queue) {
      batch.begun++;
      try {
        ran.push(await overlay.attempt(() => queued.run(tx)));
      } catch (error) {
        throwIfLost(error);
        ran.push({ answer: () => queued.reject(error) });
      }
      if (overlay.posted.length > 0) await timers.firePosted(overlay, tx.at);
      if (batch.size > 0 ? batch.begun === batch.size : isTimeUp()) break;
    }
    if (ran.length === this.#queue.length)
      for (const { last } of ran) if (last) await overlay.attempt(last).catch(throwIfLost);
    return tx.at;
  }
}

function throwIfLost(error: unknown): void {
  if (error instanceof TransactionLost) throw error;
}

function commitUnanswered(): HandraiseError {
  return new HandraiseError(
    'store_in_doubt',
    'The wait ended while the store had yet to answer a commit. The change may or may not have been made: ' +
      'look before you repeat it.',
  );
}

function closedWhileLocked(): HandraiseError {
  return new HandraiseError(
    'store_busy',
    'The runtime closed while the store was locked or away, so its last changes were not made. ' +
      'What was saved before is safe.',
  );
}
