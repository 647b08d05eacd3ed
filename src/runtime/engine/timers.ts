import type { Clock } from '../../base/clock.js';
import { hasCode, isStoreFault } from '../../base/error.js';
import { damagedActor } from './actor-codec.js';
import { actorKey, type ActorKind } from './actor-kind.js';
import type { Overlay } from './overlay.js';
import type { StoreReader, TimerRow } from './store.js';
import { MOST_MISSED_TIMERS, Transaction, type TransactionContext } from './transaction.js';

/** How long commands wait for the timers of users' machines, which may fall due faster than they can be fired. */
const LONGEST_HOLD_UP_MS = 1000;

/** The timers of every actor in the store, whichever process set them. */
export class Timers {
  readonly #kinds: Map<string, ActorKind>;
  readonly #clock: Clock;
  readonly #context: TransactionContext;
  /** Kinds whose chart this process lacks, and timers that failed. Both stay in the store for one that can. */
  #foreignKinds: string[] = [];
  readonly #skipped = new Set<string>();
  /** How many timers each actor has fired since none was overdue. */
  readonly #firedInARow = new Map<string, number>();
  /** Present while one transaction after another has ended with timers overdue. */
  #backlog: { since: number; isCommandsTurn: boolean } | undefined;

  constructor(kinds: readonly ActorKind[], clock: Clock, context: TransactionContext) {
    this.#kinds = new Map(kinds.map((kind) => [kind.machine.id, kind]));
    this.#clock = clock;
    this.#context = context;
  }

  add(kind: ActorKind): void {
    this.#kinds.set(kind.machine.id, kind);
    this.#foreignKinds = this.#foreignKinds.filter((name) => name !== kind.machine.id);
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
      if (!timer || this.#kinds.has(timer.kind)) return timer;
      this.#markForeign(timer);
    }
  }

  /**
   * Fires them earliest first, until `isTimeUp`, and returns whether commands may run. Once a backlog is old,
   * every other transaction leaves users' timers out. An actor still fires its own before it takes an event.
   */
  async fireOverdue(overlay: Overlay, now: number, isTimeUp: () => boolean): Promise<boolean> {
    if (this.#backlog?.isCommandsTurn) {
      const usersKinds = [...this.#kinds].flatMap(([name, kind]) => (kind.isUsersOwn ? name : []));
      this.#backlog.isCommandsTurn = false;
      return this.#fireAll(overlay, now, isTimeUp, usersKinds);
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

  async #fireAll(
    overlay: Overlay,
    now: number,
    isTimeUp: () => boolean,
    exceptKinds?: string[],
  ): Promise<boolean> {
    for (;;) {
      const timer = await this.soonest(overlay, exceptKinds);
      if (!timer || timer.dueAt > now) return true;
      await overlay
        .attempt(() => this.#fire(timer, overlay, now))
        .catch((error: unknown) => this.#skip(timer, error));
      if (isTimeUp()) return false;
    }
  }

  async #fire(timer: TimerRow, overlay: Overlay, now: number): Promise<void> {
    const key = actorKey(timer.kind, timer.id);
    const fired = (this.#firedInARow.get(key) ?? 0) + 1;
    this.#firedInARow.set(key, fired);
    const kind = this.#kinds.get(timer.kind);
    const tx = new Transaction(overlay, this.#context, timer.dueAt);
    const actor = kind && (await tx.get(kind, timer.id));
    // Reading it may have migrated it, and moved its timers.
    if (actor?.row.dueAt !== timer.dueAt) return;
    // Just past now, so that even a delay of zero is not overdue again.
    await tx.fireTimer(actor, fired > MOST_MISSED_TIMERS ? now + 1 : undefined);
  }

  #markForeign(timer: TimerRow): void {
    if (!this.#foreignKinds.includes(timer.kind)) this.#foreignKinds = [...this.#foreignKinds, timer.kind];
    if (timer.dueAt > this.#clock.now()) return;
    const advice = 'Its overdue timer fires as soon as a process that has the chart is running.';
    this.#context.warn(damagedActor(timer, 'this process does not have its chart', advice));
  }

  #skip(timer: TimerRow, error: unknown): void {
    if (isStoreFault(error)) throw error;
    this.#skipped.add(timerKey(timer));
    const advice = this.#kinds.get(timer.kind)?.advice;
    this.#context.warn(hasCode(error, 'actor_damaged') ? error : damagedActor(timer, error, advice));
  }
}

const timerKey = ({ kind, id, dueAt }: TimerRow) => `${actorKey(kind, id)}@${dueAt}`;
