import { hasCode, isStoreFault } from '../../base/error.js';
import { damagedActor } from './actor-codec.js';
import { actorKey, type ActorKind } from './actor-kind.js';
import type { Overlay } from './overlay.js';
import type { StoreReader, TimerRow } from './store.js';
import { MOST_MISSED_TIMERS, Transaction, type TransactionContext } from './transaction.js';

/** How long commands wait for the timers of users' machines, which may fall due faster than they can be fired. */
const LONGEST_HOLD_UP_MS = 1000;
/** For one command. The rest fire in the next transaction. */
const MOST_POSTED = 100;

/** Takes the steps of a kind of actor that is no built-in one: a user's machine. */
export interface Driver {
  /** Fires the actor's soonest timer as at `tx.at`. Gives `false` if only another process can. */
  fire(tx: Transaction, id: string): Promise<boolean>;
}

/** The timers of every actor in the store, whichever process set them. */
export class Timers {
  readonly #kinds: Map<string, ActorKind>;
  readonly #drivers = new Map<string, Driver>();
  readonly #context: TransactionContext;
  /** Kinds whose chart this process lacks, and timers that failed. Both stay in the store for one that can. */
  #foreignKinds: string[] = [];
  readonly #skipped = new Set<string>();
  /** How many timers each actor has fired since none was overdue. */
  readonly #firedInARow = new Map<string, number>();
  /** Present while one transaction after another has ended with timers overdue. */
  #backlog: { since: number; isCommandsTurn: boolean } | undefined;

  constructor(kinds: readonly ActorKind[], context: TransactionContext) {
    this.#kinds = new Map(kinds.map((kind) => [kind.machine.id, kind]));
    this.#context = context;
  }

  /** While it has, transactions take the lock first: commands that met a conflict would have lost their turn. */
  get hasBacklog(): boolean {
    return this.#backlog !== undefined;
  }

  add(kind: string, driver: Driver): void {
    this.#drivers.set(kind, driver);
    this.#foreignKinds = this.#foreignKinds.filter((name) => name !== kind);
  }

  /** The soonest that this process can fire. */
  async soonest(
    source: Pick<StoreReader, 'soonestTimers'>,
    exceptKinds: readonly string[] = [],
  ): Promise<TimerRow | undefined> {
    for (;;) {
      const timers = await source.soonestTimers(
        this.#skipped.size + 1,
        this.#foreignKinds.concat(exceptKinds),
      );
      const timer = timers.find((one) => !this.#skipped.has(timerKey(one)));
      if (!timer || this.#kinds.has(timer.kind) || this.#drivers.has(timer.kind)) return timer;
      this.#foreignKinds = [...new Set([...this.#foreignKinds, timer.kind])];
    }
  }

  /**
   * Fires them earliest first, until `isTimeUp`, and returns whether commands may run. Once a backlog is old,
   * every other transaction leaves users' timers out. An actor still fires its own before it takes an event.
   */
  async fireOverdue(overlay: Overlay, now: number, isTimeUp: () => boolean): Promise<boolean> {
    if (this.#backlog?.isCommandsTurn) {
      this.#backlog.isCommandsTurn = false;
      return this.#fireAll(overlay, now, isTimeUp, [...this.#drivers.keys()]);
    }
    if (await this.#fireAll(overlay, now, isTimeUp)) {
      this.#backlog = undefined;
      this.#firedInARow.clear();
      return true;
    }
    const since = this.#backlog?.since ?? now;
    this.#backlog = { since, isCommandsTurn: now - since > LONGEST_HOLD_UP_MS };
    return false;
  }

  /** Handles the messages that a command has left, so that an answer and the step that it leads to are one commit. */
  async firePosted(overlay: Overlay, now: number): Promise<void> {
    for (const [count, { kind, id }] of overlay.posted.entries()) {
      if (count >= MOST_POSTED) break;
      const dueAt = this.#drivers.has(kind) && (await overlay.getActor(kind, id))?.dueAt;
      if (typeof dueAt === 'number' && dueAt <= now) await this.#tryToFire({ kind, id, dueAt }, overlay, now);
    }
    overlay.posted.length = 0;
  }

  async #fireAll(
    overlay: Overlay,
    now: number,
    isTimeUp: () => boolean,
    exceptKinds?: string[],
  ): Promise<boolean> {
    for (let hasFired = false; ; hasFired = true) {
      const timer = await this.soonest(overlay, exceptKinds);
      if (!timer || timer.dueAt > now) return true;
      // Every host would fire the same timer, and all but one in vain.
      overlay.requireLock();
      if (hasFired && isTimeUp()) return false;
      await this.#tryToFire(timer, overlay, now);
    }
  }

  async #tryToFire(timer: TimerRow, overlay: Overlay, now: number): Promise<void> {
    try {
      if (await overlay.attempt(() => this.#fire(timer, overlay, now))) return;
    } catch (error) {
      if (isStoreFault(error)) throw error;
      overlay.requireLock();
      this.#context.warn(hasCode(error, 'actor_damaged') ? error : damagedActor(timer, error));
    }
    overlay.requireLock();
    this.#skipped.add(timerKey(timer));
  }

  async #fire(timer: TimerRow, overlay: Overlay, now: number): Promise<boolean> {
    const key = actorKey(timer.kind, timer.id);
    const fired = (this.#firedInARow.get(key) ?? 0) + 1;
    this.#firedInARow.set(key, fired);
    // Just past now, so that even a delay of zero is not overdue again.
    const at = fired > MOST_MISSED_TIMERS ? now + 1 : timer.dueAt;
    const tx = new Transaction(overlay, this.#context, at, now);
    const kind = this.#kinds.get(timer.kind);
    if (!kind) return (await this.#drivers.get(timer.kind)?.fire(tx, timer.id)) ?? false;
    const actor = await tx.get(kind, timer.id);
    if (actor) await tx.fireTimer(actor, at);
    return true;
  }
}

const timerKey = ({ kind, id, dueAt }: TimerRow) => `${actorKey(kind, id)}@${dueAt}`;
