import { HandraiseError } from '../../src/base/error.js';
import { statesTagged } from '../../src/runtime/engine/actor-kind.js';
import { Conflict } from '../../src/runtime/engine/store.js';
import { builtInKinds } from '../../src/runtime/kinds.js';
import { promptKind } from '../../src/runtime/prompts/prompt-kind.js';
import { hasConflict, shifted } from '../store/premises.js';
import { actorReads, memoryStore } from './memory-store.js';

const never = () => new Promise(() => {});

const OWNED = new Map(builtInKinds.map(({ machine }) => [machine.id, statesTagged(machine, 'owned')]));

const CUT_SHORT = ['unknown', ...statesTagged(promptKind.machine, 'retry')];

/** A call that was cut short is still its runner's until the function has ended, even if another try is allowed. */
const isHeld = ({ kind, state, snapshot }) =>
  OWNED.get(kind)?.includes(state) ||
  (CUT_SHORT.includes(state) && JSON.parse(snapshot).context.runner?.processes.length > 0);

/** Whether the commit claims a call that it also stores. */
const claimsAtOnce = ({ journal }) =>
  journal.some(
    ({ id, event }) =>
      event === 'claim' && journal.some((entry) => entry.id === id && entry.event === 'raise'),
  );

/**
 * One store with a connection for each process: a fair lock, a bell, slow answers, and faults to order. Its
 * transactions are now as a file's, and now as a server's, which are optimistic.
 */
export class SharedStore {
  isFull = false;
  #store = memoryStore();
  #commits = [];
  /** How many commits each backup has. One is taken whenever no process holds anything, as the docs advise. */
  #backups = [0];
  /** The first has the lock. */
  #writers = [];
  #listeners = new Set();
  /** By process: the store as its last optimistic commit left it. */
  #known = new WeakMap();
  #world;

  constructor(world) {
    this.#world = world;
  }

  isLockedBy(process) {
    return this.#writers[0]?.process === process;
  }

  /** Takes its place in line for the lock. Whoever has it keeps it until it dies. */
  lockFor(process) {
    process.onDeath(() => this.#unlock(process));
    return this.#lock(process);
  }

  /** For the holder of the lock. It rings no bell. */
  async restore(roll) {
    const length = this.#backups.at(-1 - roll(Math.min(this.#backups.length, 3)));
    const store = memoryStore();
    this.#commits.length = length;
    this.#backups = this.#backups.filter((other) => other <= length);
    for (const changes of this.#commits) await (await store.begin()).commit(changes);
    this.#store = store;
  }

  journal() {
    return this.#commits.flatMap(({ journal }) => journal);
  }

  connect(process) {
    const { id, begin: _, listen: __, close: ___, ...reads } = this.#store;
    const slowed = Object.keys(reads).map((name) => [
      name,
      (...args) => this.#read(process, () => this.#store[name](...args)),
    ]);
    process.onDeath(() => this.#unlock(process));
    return {
      ...Object.fromEntries(slowed),
      id,
      begin: (wish) => this.#begin(process, wish),
      listen: (onRing) => {
        const listener = { process, onRing };
        this.#listeners.add(listener);
        return () => void this.#listeners.delete(listener);
      },
      close: async () => {},
    };
  }

  /** It sees the store at some moment between the call and the answer, as over a network. */
  async #read(process, read) {
    if (this.#world.strikes('failedRead')) throw new HandraiseError('store_failed', 'The disk has failed.');
    if (process.roll(12) === 0) await process.nextTurn();
    return process.perhapsLate(read());
  }

  async #begin(process, wish) {
    if (this.#world.strikes('busyStore')) throw new HandraiseError('store_busy', 'It is busy.');
    if (wish?.optimistic && process.roll(3) > 0) return this.#beginOptimistic(process);
    await this.#lock(process);
    const tx = await this.#store.begin();
    return {
      ...tx,
      commit: (changes) => this.#commit(process, tx, changes),
      rollback: async () => this.#unlock(process),
    };
  }

  async #present() {
    const store = this.#store;
    const [head, actors] = await Promise.all([store.journalHead(), store.findActors({ limit: Infinity })]);
    return { store, head, actors };
  }

  /** Each read of actors is of the store as the process last knew it, or as it is now. */
  async #beginOptimistic(process) {
    const known = (process.roll(4) > 0 && this.#known.get(process)) || (await this.#present());
    this.#known.delete(process);
    const begunAt = this.#world.scheduler.monotonicMs;
    const remembered = actorReads(() => known.actors);
    const reads = [...Object.keys(remembered), 'getPayload', 'readJournal'].map((name) => [
      name,
      async (...args) =>
        name in remembered && process.roll(4) > 0
          ? remembered[name](...args)
          : this.#read(process, () => this.#store[name](...args)),
    ]);
    return {
      ...Object.fromEntries(reads),
      isOptimistic: true,
      seemsUnused: () => process.roll(2) > 0,
      journalHead: async () => known.head,
      commit: (changes, premises) =>
        this.#commitUnlessChanged(process, { ...known, begunAt }, changes, premises),
      rollback: async () => {},
    };
  }

  async #commitUnlessChanged(process, { store, head, begunAt }, changes, premises) {
    await process.nextTurn();
    if (this.#writers.length > 0) throw new Conflict({ needsLock: true });
    await this.#lock(process);
    const entries = await store.readJournal(head, Infinity);
    const news = await Promise.all(
      entries.map(async (entry) => ({ entry, row: await store.getActor(entry.kind, entry.id) })),
    );
    const isLate = this.#world.scheduler.monotonicMs > begunAt;
    const holders = await Promise.all(
      premises.unusedKeys.map(({ kind, key }) => store.countActors({ kind, keys: [key] })),
    );
    for (const count of holders) this.#world.count(`guess ${count > 0 ? 'wrong' : 'right'}`);
    const isRefused = isLate || store !== this.#store || hasConflict(premises, news) || holders.some(Boolean);
    this.#world.count(`commit ${isRefused ? 'in conflict' : news.length > 0 ? 'moved up' : 'in place'}`);
    if (isRefused && claimsAtOnce(changes)) this.#world.count('claimAtOnce conflict');
    if (isRefused || changes.journal.length === 0) this.#unlock(process);
    else await this.#commit(process, await store.begin(), shifted(changes, head, news.length));
    this.#known.set(process, await this.#present());
    if (isRefused) throw new Conflict();
    return news.length;
  }

  #lock(process) {
    return new Promise((admit) => this.#writers.push({ process, admit }) === 1 && admit());
  }

  async #commit(process, tx, changes) {
    const world = this.#world;
    // In a turn of its own, so that nothing else of the process is half done when it dies.
    await process.nextTurn();
    if (world.strikes('crashBeforeCommit')) return (process.kill(), never());
    if (this.isFull || world.strikes('failedCommit')) {
      this.#unlock(process);
      throw new HandraiseError('store_full', 'The disk is full.');
    }
    await tx.commit(changes);
    this.#commits.push(changes);
    const actors = await this.#store.findActors({ limit: Infinity });
    if (!actors.some(isHeld)) this.#backups.push(this.#commits.length);
    world.onCommit(process, changes);
    const crashes = world.strikes('crashAfterCommit');
    if (claimsAtOnce(changes)) world.count(`claimAtOnce ${crashes ? 'crash' : 'stored'}`);
    if (crashes) return (process.kill(), never());
    this.#unlock(process);
    this.#ring(process);
    await process.perhapsLate();
  }

  #ring(ringer) {
    for (const listener of this.#listeners) {
      const { process, onRing } = listener;
      if (process !== ringer && process.isAlive && !this.#world.strikes('lostBell'))
        process.soon(() => this.#listeners.has(listener) && onRing());
    }
  }

  #unlock(process) {
    const hadLock = this.isLockedBy(process);
    this.#writers = this.#writers.filter((writer) => writer.process !== process);
    const [next] = this.#writers;
    if (hadLock) next?.process.soon(next.admit);
  }
}
