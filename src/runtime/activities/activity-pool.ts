import { setImmediate as nextTurn } from 'node:timers/promises';
import { inThisContext } from '../../base/async-context.js';
import { hasCode } from '../../base/error.js';
import { currentScope, runInScope } from '../../base/scope.js';
import { outsideSpans } from '../../base/tracer.js';
import type { Context } from '../context.js';

/** Past this, news is not queued, and the store is searched again once the queue is empty. */
const MOST_CANDIDATES = 10_000;
/** Past this many in a process, work that waits keeps its slot. */
const MOST_WAITING = 10_000;
const AFTER_FAULT_MS = 5000;

/** One sort of stored work, which any able process may claim. */
export interface WorkSource {
  /** How many run at once in this process. */
  concurrency: number;
  /** The names of whatever may be due. */
  search(): Promise<string[]>;
  /** Claims it, if it is still due, and resolves when this process is done with it. */
  run(name: string): Promise<void>;
  /** Once any of these has aborted, nothing more is begun. */
  until: readonly AbortSignal[];
}

/**
 * Runs activities, a bounded number at once: invoked logic, consumers and notifications. It searches the store when it is
 * told to, and otherwise takes what it is offered. The charts decide who wins a claim.
 */
export class ActivityPool {
  readonly #context: Context;
  readonly #source: WorkSource;
  readonly #candidates = new Set<string>();
  readonly #running = new Set<Promise<void>>();
  /** Of those that run, the ones that wait on a stored actor. */
  readonly #waiting = new Set<object>();
  /** The `onWait` of each piece of its work, by which code knows that it runs inside one. */
  readonly #lenders = new WeakSet<object>();
  /** Otherwise work would inherit the deadline, the calls and the turns of whoever freed or lent its slot. */
  readonly #outsideCallers = inThisContext(outsideSpans);
  #searching: Promise<void> | undefined;
  #mustSearch = false;
  #cancelRecovery: (() => void) | undefined;
  #stopSearching: (() => void) | undefined;

  constructor(context: Context, source: WorkSource) {
    this.#context = context;
    this.#source = source;
    this.#stopSearching = context.underWay.onSearch(() => this.search());
  }

  /** How many could begin now without passing any that wait. */
  get room(): number {
    return this.#isOver || this.#candidates.size > 0 ? 0 : this.#freeSlots;
  }

  /** Whether the caller runs inside this pool's work, and so would wait for itself in `finish`. */
  get hasCaller(): boolean {
    const { onWait } = currentScope();
    return onWait !== undefined && this.#lenders.has(onWait);
  }

  get #freeSlots(): number {
    return this.#source.concurrency + Math.min(this.#waiting.size, MOST_WAITING) - this.#running.size;
  }

  get #isOver(): boolean {
    return this.#context.draining.aborted || this.#source.until.some(({ aborted }) => aborted);
  }

  offer(name: string): void {
    if (this.#candidates.size >= MOST_CANDIDATES) this.#mustSearch = true;
    else this.#candidates.add(name);
    this.#pump();
  }

  search(): void {
    this.#mustSearch = true;
    this.#pump();
  }

  /** Gives a slot to work that is already claimed. */
  hold(work: Promise<void>): void {
    const held = work
      .catch((error: unknown) => this.recoverFrom(error))
      .then(() => {
        this.#running.delete(held);
        this.#pump();
      });
    this.#running.add(this.#context.underWay.include(held));
  }

  /**
   * Runs work that has a slot, and lends the slot while the work waits on a stored actor. Otherwise a human's
   * silence would hold up all other work, and work that waits on other work could take every slot for ever.
   */
  async lendingItsSlot(work: () => Promise<void>): Promise<void> {
    let waits = 0;
    let hasEnded = false;
    const count = (change: number) => {
      waits += change;
      if (waits > 0 && !hasEnded) this.#waiting.add(work);
      else this.#waiting.delete(work);
    };
    const onWait = () => {
      count(1);
      this.#pump();
      return () => count(-1);
    };
    this.#lenders.add(onWait);
    try {
      await runInScope({ onWait }, work);
    } finally {
      hasEnded = true;
      this.#waiting.delete(work);
    }
  }

  /** Searches one last time, and resolves when nothing runs. */
  async finish(): Promise<void> {
    this.#stopSearching?.();
    this.#stopSearching = undefined;
    this.#cancelRecovery?.();
    this.search();
    while (this.#running.size > 0 || this.#searching) await Promise.all([...this.#running, this.#searching]);
  }

  /** A candidate that met a fault of the store is lost, so the store is searched again a little later. */
  recoverFrom(error: unknown): void {
    const { engine } = this.#context;
    engine.warn(error);
    if (!this.#stopSearching || this.#isOver || hasCode(error, 'actor_damaged')) return;
    const searchAgain = () => {
      this.#cancelRecovery = undefined;
      this.search();
    };
    this.#cancelRecovery ??= engine.clock.after(AFTER_FAULT_MS, searchAgain, { background: true });
  }

  #pump(): void {
    if (this.#isOver) return;
    for (const name of this.#candidates) {
      if (this.#freeSlots <= 0) return;
      this.#candidates.delete(name);
      // A long queue must not hold up the event loop.
      this.hold(nextTurn().then(() => this.#outsideCallers(() => this.#source.run(name))));
    }
    if (!this.#mustSearch || this.#searching) return;
    this.#mustSearch = false;
    this.#searching = this.#context.underWay.include(this.#search());
  }

  async #search(): Promise<void> {
    const names = await this.#source.search().catch((error: unknown) => this.recoverFrom(error));
    for (const name of names ?? []) this.#candidates.add(name);
    this.#searching = undefined;
    this.#pump();
  }
}
