import { setImmediate as nextTurn } from 'node:timers/promises';
import type { AnyMachineSnapshot, AnyStateMachine } from 'xstate';
import type { Clock } from '../../base/clock.js';
import { closedError, hasCode, toError } from '../../base/error.js';
import { currentScope } from '../../base/scope.js';
import { WaitLimit } from '../../base/wait-limit.js';
import { ActorCodec, vanished } from './actor-codec.js';
import { isOfKind, statesTagged, type ActorKind, type Address, type StoredActor } from './actor-kind.js';
import { ActorReader } from './actor-reader.js';
import { ActorWatchers, type Watcher } from './actor-watchers.js';
import { CommandQueue, type Command, type CommandOptions } from './command-queue.js';
import { startOf, type TailObserver } from './journal-tail.js';
import type { Link } from './link.js';
import { journalPages } from './pages.js';
import { notingRows } from './noted-rows.js';
import { Poller, type LastingFollower } from './poller.js';
import { probeAll, type Processes } from './processes.js';
import { GaveUp, ifGaveUp, stallMsOf, StallTimer } from './stall.js';
import type { ActorName, ActorRow, Changes, JournalRow, Store } from './store.js';
import { Timers, type Driver } from './timers.js';
import type { Payloads, Sent, Unstamped } from './transaction.js';

/** How many journal entries one query scans. More would hold up the event loop. */
export const SCANNED_AT_ONCE = 50_000;

export interface EngineOptions {
  store: Store;
  clock: Clock;
  processes: Processes;
  kinds: readonly ActorKind[];
  links: readonly Link[];
  /** Hears of faults that have no caller to throw to. It must not throw. */
  warn: (warning: Error) => void;
}

/** Runs statecharts whose snapshots live in a store. It serves every machine and knows none of them. */
export class Engine {
  readonly clock: Clock;
  readonly processes: Processes;
  /** Other hosts may share the store, and this one may be cut off from it. */
  readonly isOnServer: boolean;
  /** The wait limit of a command that nobody awaits, and for which `close()` need not outwait a stalled store. */
  readonly untilClosing: WaitLimit;
  readonly #closing = new AbortController();
  readonly #store: Store;
  readonly #builtInKinds: readonly ActorKind[];
  readonly #warn: (warning: Error) => void;
  readonly #reader: ActorReader;
  readonly #timers: Timers;
  readonly #queue: CommandQueue;
  readonly #poller: Poller;
  readonly #watchers: ActorWatchers;
  readonly #codec = new ActorCodec();
  readonly #commitListeners: ((row: ActorRow) => void)[] = [];
  #closed: Promise<void> | undefined;
  #takesReports = true;

  constructor({ store, clock, processes, kinds, links, warn }: EngineOptions) {
    this.clock = clock;
    this.processes = processes;
    this.isOnServer = store.server !== undefined;
    this.untilClosing = WaitLimit.of(clock, { signal: this.#closing.signal });
    this.#store = store;
    this.#builtInKinds = kinds;
    this.#warn = warn;
    const context = { codec: this.#codec, links, warn };
    const onRead = (row: ActorRow) => this.#poller.expect(row);
    this.#reader = new ActorReader(notingRows(store, onRead), context);
    this.#timers = new Timers(kinds, context);
    this.#poller = new Poller({
      store,
      clock,
      fireTimers: () => this.#fireTimers(),
      probeOwners: async () => {
        for (const kind of kinds) await this.probeOwners(kind);
      },
      onError: (error) => this.warn(error),
    });
    this.#watchers = new ActorWatchers(this.#poller, {
      // The poller fires the timers, and that brings another look.
      read: async ({ kind, id }, row) =>
        row ? this.#reader.decode(kind, row) : ((await this.#reader.get(kind, id)) ?? vanished(kind, id)),
      probe: (actor) => this.#probe(actor, { waiters: false }).catch((error: unknown) => this.warn(error)),
    });
    const onCommit = (changes: Changes) => {
      for (const listener of this.#commitListeners) changes.actors.forEach(listener);
      this.#watchers.offer(changes.actors);
      this.#poller.announce(changes);
    };
    this.#queue = new CommandQueue({ ...context, store, clock, timers: this.#timers, onCommit, onRead });
  }

  /** Whether the engine was made with that kind, as against a user's, which is registered later. */
  isBuiltIn(kind: string): boolean {
    return this.builtInKind(kind) !== undefined;
  }

  builtInKind(kind: string | undefined): ActorKind | undefined {
    return this.#builtInKinds.find(({ machine }) => machine.id === kind);
  }

  /** From now on this process fires the kind's timers. */
  register(kind: string, driver: Driver): void {
    if (this.#closed) throw closedError();
    this.#timers.add(kind, driver);
    this.#poller.setAlarm();
  }

  /** Follows the journal for as long as the runtime is open, without keeping the process alive. */
  followAlways(follower: LastingFollower): void {
    if (this.#closed) throw closedError();
    this.#poller.followAlways(follower);
  }

  /** Resolves once the command's changes are on disk. */
  execute<T>(command: Command<T>, options?: CommandOptions<T>): Promise<T> {
    return this.#closed ? Promise.reject(closedError()) : this.#queue.submit(command, options);
  }

  /** Rejects with `GaveUp` if the store stalls past the wait limit. `work` goes on, so it must do no harm by ending late. */
  within<T>(waitLimit: WaitLimit, work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const stall = new StallTimer(this.#store, (stalledMs) => {
        if (stalledMs < stallMsOf(this.#store) || !waitLimit.isOver) return;
        stall.stop();
        reject(new GaveUp());
      });
      void work.then(resolve, reject).finally(() => stall.stop());
    });
  }

  /** Sends one event to an actor that is known to exist. */
  send<M extends AnyStateMachine>(
    address: Address<M>,
    event: Unstamped<M>,
    payloads?: Payloads,
  ): Promise<Sent<M>> {
    return this.execute((tx) => tx.sendTo(address, event, payloads));
  }

  /** As `send`, for the end of work that is already under way. `close()` still takes these for a moment. */
  report<M extends AnyStateMachine>(
    address: Address<M>,
    event: Unstamped<M>,
    payloads?: Payloads,
  ): Promise<Sent<M>> {
    return this.reportBy((tx) => tx.sendTo(address, event, payloads));
  }

  /** As `report`, for news that takes a whole command. */
  reportBy<T>(command: Command<T>): Promise<T> {
    return this.#takesReports ? this.#queue.submit(command) : Promise.reject(closedError());
  }

  /** Fires what is overdue, and gives the time of the next timer that this process could fire. */
  nextDueAt(): Promise<number | undefined> {
    return this.#fireTimers();
  }

  /** The states that the actors of a kind are in. */
  async statesOf(kind: string): Promise<string[]> {
    if (this.#closed) throw closedError();
    return this.#store.statesOf(kind);
  }

  /** A reader of the store as it is now, with every overdue timer fired. It takes no lock otherwise. */
  async read(): Promise<ActorReader> {
    await this.#fireTimers();
    return this.#reader;
  }

  /** A reader that never takes the lock, for what no timer changes, such as a payload. */
  get stored(): ActorReader {
    if (this.#closed) throw closedError();
    return this.#reader;
  }

  /** The actor as it is now, after its timers and a probe of its owners, and by default of its waiters. */
  async get<M extends AnyStateMachine>(
    kind: ActorKind<M>,
    id: string,
    probing?: { waiters: boolean },
  ): Promise<StoredActor<M> | undefined> {
    const actor = await (await this.read()).get(kind, id);
    return actor && kind.owners ? this.#probe(actor, probing) : actor;
  }

  async groupsOf(kind: ActorKind): Promise<string[]> {
    if (this.#closed) throw closedError();
    return this.#store.groupsOf(kind.machine.id);
  }

  /** The rows that have any of these names in their audience, oldest first. It fires no timer. */
  async findByAudience(
    names: readonly string[],
    page: { createdAfter: number; limit: number },
  ): Promise<ActorRow[]> {
    if (this.#closed) throw closedError();
    return this.#store.findByAudience(names, page);
  }

  /** Tells each owned actor of the kind what has become of its owners. */
  async probeOwners(kind: ActorKind): Promise<void> {
    if (!kind.owners) return;
    const owned = await (await this.read()).find(kind, { states: statesTagged(kind.machine, 'owned') });
    await Promise.all(owned.map((actor) => this.#probe(actor)));
  }

  /** Shows the actor now and after each change, until the returned function is called. Watching does not keep the process alive. */
  watch<M extends AnyStateMachine>(
    address: Address<M>,
    watcher: Watcher<StoredActor<M>>,
    seen?: ActorRow,
  ): () => void {
    if (this.#closed) throw closedError();
    const next = (actor: StoredActor) => isOfKind(actor, address.kind) && watcher.next(actor);
    return this.#watchers.watch(address, { next, error: (error) => watcher.error(error) }, seen);
  }

  /** Shows the actor after each change that this process commits, before the sender goes on. It must not throw. */
  onCommit<M extends AnyStateMachine>(
    { kind, id }: Address<M>,
    listener: (actor: StoredActor<M>) => void,
  ): void {
    this.#commitListeners.push((row) => {
      if (row.kind === kind.machine.id && row.id === id) listener(this.#codec.decode(kind, row));
    });
  }

  /**
   * Waits until the actor satisfies `isDone` or the wait limit is reached, and returns it as it is then.
   * If the store stalls, that is as it was last seen.
   */
  async until<M extends AnyStateMachine>(
    seen: StoredActor<M>,
    isDone: (actor: StoredActor<M>) => boolean,
    waitLimit: WaitLimit,
  ): Promise<StoredActor<M>> {
    let latest = seen;
    const done = await waitLimit.wait<StoredActor<M>>((resolve, reject) => {
      const next = (actor: StoredActor<M>) => isDone((latest = actor)) && resolve(actor);
      const stopWatching = this.watch(seen, { next, error: reject }, seen.row);
      const endWait = this.beginWait();
      return () => {
        stopWatching();
        endWait();
      };
    });
    return done ?? this.lastLook(latest, waitLimit);
  }

  /** The actor as it is when a wait for it has reached its limit. If the store stalls, as it was last seen. */
  async lastLook<M extends AnyStateMachine>(
    seen: StoredActor<M>,
    waitLimit: WaitLimit,
    probing?: { waiters: boolean },
  ): Promise<StoredActor<M>> {
    const { kind, id } = seen;
    let latest = seen;
    const look = async () => {
      // Firing timers and probing owners may need the lock, which this first read does not.
      latest = (await this.stored.get(kind, id)) ?? latest;
      return (await this.get(kind, id, probing)) ?? vanished(kind, id);
    };
    return (await this.within(waitLimit, look()).catch(ifGaveUp)) ?? latest;
  }

  /** Gives each journal entry after `after`, or from now on, until the returned function is called. */
  follow(after: number | undefined, observer: TailObserver): () => void {
    if (this.#closed) throw closedError();
    const following = this.#poller.follow(after, observer);
    // Otherwise what the caller does next could reach a server before "now" has been read from it.
    if (after === undefined) this.#queue.holdFor(following.tried);
    const endWait = this.beginWait();
    return () => {
      following.stop();
      endWait();
    };
  }

  /** The journal so far, after that `seq`. Its last entries may have been pruned. */
  async *journal(after: number): AsyncGenerator<JournalRow> {
    const head = await this.journalHead();
    for await (const page of journalPages(this.#store, startOf(after, head), head)) yield* page;
  }

  /** The entries after that `seq`, as they are stored. It fires no timers. */
  async readJournal(after: number, limit: number): Promise<JournalRow[]> {
    if (this.#closed) throw closedError();
    return this.#store.readJournal(after, limit);
  }

  /** The actor's journal entries so far, after that `seq`. */
  async *history(name: ActorName, after: number): AsyncGenerator<JournalRow> {
    const head = await this.journalHead();
    const row = await this.#store.getActor(name.kind, name.id);
    for (
      let from = Math.max(startOf(after, head), (row?.createdSeq ?? 1) - 1);
      from < head;
      from += SCANNED_AT_ONCE
    ) {
      yield* await this.#store.readHistory(name, {
        after: from,
        through: Math.min(head, from + SCANNED_AT_ONCE),
      });
      await nextTurn();
    }
  }

  /** Until the returned function is called, the process stays alive, and an activity that waits holds no slot. */
  beginWait(): () => void {
    const ends = [this.#poller.keepAlive(), currentScope().onWait?.()];
    return () => ends.splice(0).forEach((end) => end?.());
  }

  /** The `seq` of the latest journal entry, with every overdue timer fired. */
  async journalHead(): Promise<number> {
    await this.#fireTimers();
    return this.#store.journalHead();
  }

  /** Reports a fault in background work. Being closed is no fault, and nor is giving up. */
  warn(error: unknown): void {
    if (!hasCode(error, 'closed') && !(error instanceof GaveUp)) this.#warn(toError(error));
  }

  /** Commits what is queued, and fails whoever still waits with `closed`. It takes reports until `workEnded` is done. */
  close(workEnded?: () => Promise<void>): Promise<void> {
    return (this.#closed ??= this.#shutDown(workEnded));
  }

  /** For a runtime that a test has cut off from its ports: its waiters keep the process alive no longer. */
  halt(): void {
    this.#poller.halt();
  }

  async #shutDown(workEnded?: () => Promise<void>): Promise<void> {
    this.#closing.abort();
    this.#store.server?.windDown();
    await this.#queue.flush();
    // Callers that were just answered or aborted get one turn of the event loop to report.
    await nextTurn();
    await this.#queue.flush();
    this.#poller.failAll(closedError());
    await workEnded?.();
    this.#takesReports = false;
    await this.#queue.flush();
    await this.#store.close();
  }

  /** For a command that the next process to look would give too. */
  async #tidy(command: Command<unknown>): Promise<void> {
    await this.execute(command, { waitLimit: this.untilClosing }).catch((error: unknown) => {
      throw error instanceof GaveUp ? closedError() : error;
    });
  }

  /** Returns when the next timer is due. */
  async #fireTimers(): Promise<number | undefined> {
    if (this.#closed) throw closedError();
    const timer = await this.#timers.soonest(this.#store);
    if (!timer || timer.dueAt > this.clock.now()) return timer?.dueAt;
    // Every transaction begins by firing them.
    await this.#tidy(async () => {});
    return (await this.#timers.soonest(this.#store))?.dueAt;
  }

  async #probe<M extends AnyStateMachine>(
    actor: StoredActor<M>,
    { waiters = true } = {},
  ): Promise<StoredActor<M>> {
    const { kind, id }: StoredActor = actor;
    const snapshot: AnyMachineSnapshot = actor.snapshot;
    if (!snapshot.hasTag('owned')) return actor;
    const owners = [kind.owners?.(snapshot), waiters ? kind.waiters?.(snapshot) : []].flatMap(
      (some) => some ?? [],
    );
    const probes = await probeAll(this.processes, owners);
    const events = probes
      .filter(({ verdict }) => verdict !== 'alive')
      .map((found) => ({ type: 'ownerProbed', ...found }))
      // A verdict that would change nothing is not worth the write lock.
      .filter((event) => snapshot.can({ ...event, at: this.clock.now() }));
    if (events.length === 0) return actor;
    await Promise.all(events.map((event) => this.#tidy((tx) => tx.sendTo({ kind, id }, event))));
    const after = (await this.#reader.get(actor.kind, id)) ?? actor;
    // A waiter may have taken a dead owner's place, and be dead too.
    return kind.waiters && !waiters ? this.#probe(after) : after;
  }
}
