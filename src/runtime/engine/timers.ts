import { HandraiseError } from '../error.js';
import { damagedActor } from './actor-codec.js';
import { actorKey, type ActorKind } from './actor-kind.js';
import type { Overlay } from './overlay.js';
import type { StoreReader, TimerRow } from './store.js';
import { Transaction, type TransactionContext } from './transaction.js';

/** The timers of every actor in the store, whichever process set them. */
export class Timers {
  readonly #kinds: readonly ActorKind[];
  readonly #context: TransactionContext;
  /** Timers that this process cannot fire. They stay in the store for one that can. */
  readonly #skipped = new Set<string>();

  constructor(kinds: readonly ActorKind[], context: TransactionContext) {
    this.#kinds = kinds;
    this.#context = context;
  }

  async soonest(source: Pick<StoreReader, 'soonestTimers'>): Promise<TimerRow | undefined> {
    const timers = await source.soonestTimers(this.#skipped.size + 1);
    return timers.find((timer) => !this.#skipped.has(timerKey(timer)));
  }

  /** Fires them earliest first. Returns whether it got through all of them before `isTimeUp`. */
  async fireOverdue(overlay: Overlay, now: number, isTimeUp: () => boolean): Promise<boolean> {
    for (;;) {
      const timer = await this.soonest(overlay);
      if (!timer || timer.dueAt > now) return true;
      await overlay
        .attempt(() => this.#fire(timer, overlay))
        .catch((error: unknown) => this.#skip(timer, error));
      if (isTimeUp()) return false;
    }
  }

  async #fire(timer: TimerRow, overlay: Overlay): Promise<void> {
    const kind = this.#kinds.find(({ machine }) => machine.id === timer.kind);
    if (!kind) throw new Error('this process does not have its chart');
    const tx = new Transaction(overlay, this.#context, timer.dueAt);
    const actor = await tx.get(kind, timer.id);
    if (actor) await tx.fireTimer(actor);
  }

  #skip(timer: TimerRow, error: unknown): void {
    if (error instanceof HandraiseError && error.code !== 'actor_damaged') throw error;
    this.#skipped.add(timerKey(timer));
    this.#context.warn(error instanceof HandraiseError ? error : damagedActor(timer, error));
  }
}

const timerKey = ({ kind, id, dueAt }: TimerRow) => `${actorKey(kind, id)}@${dueAt}`;
