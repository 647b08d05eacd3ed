import { HandraiseError } from '../../base/error.js';

/** One job's claim on a pool: a slot, or a place in the queue for one. */
export interface Slot {
  /** Resolves when it gets its slot. Absent if it got one at once. */
  readonly admitted: Promise<void> | undefined;
  /** Safe to call twice. */
  leave(): void;
}

/** A pool's bound: who holds its slots, who queues for one, and who waits on whom. */
export class Slots {
  readonly #concurrency: number;
  readonly #longestQueue: number;
  /** For each holder, its open waits. A wait ends when any of its jobs does. */
  readonly #holders = new Map<string, Set<readonly string[]>>();
  /** In order of arrival. */
  readonly #queue = new Map<string, () => void>();

  constructor(concurrency: number, longestQueue: number) {
    this.#concurrency = concurrency;
    this.#longestQueue = longestQueue;
  }

  take(job: string): Slot {
    const leave = () => this.#remove(job);
    if (this.#holders.size < this.#concurrency) {
      this.#holders.set(job, new Set());
      return { admitted: undefined, leave };
    }
    if (this.#queue.size >= this.#longestQueue) {
      throw new HandraiseError(
        'limit_exceeded',
        `The limit for a pool's queue is ${this.#longestQueue} jobs. Wait for some to end, or raise jobs.queue.`,
      );
    }
    return { admitted: new Promise((admit) => this.#queue.set(job, admit)), leave };
  }

  /** Notes that `waiter` waits for the first of `jobs`, until the returned function is called. Throws `deadlock`. */
  noteWait(waiter: string, jobs: readonly string[]): () => void {
    const waits = this.#holders.get(waiter);
    if (!waits) return () => {};
    waits.add(jobs);
    if (!this.#isDeadlocked()) return () => void waits.delete(jobs);
    waits.delete(jobs);
    throw new HandraiseError(
      'deadlock',
      `Every slot of the pool (${this.#concurrency}) is held by a job that waits for another of its jobs, so none ` +
        'can end. Raise its concurrency, or start the inner jobs in a pool of their own.',
    );
  }

  #isDeadlocked(): boolean {
    const isHere = (job: string) => this.#holders.has(job) || this.#queue.has(job);
    return (
      this.#holders.size === this.#concurrency &&
      [...this.#holders.values()].every((waits) => [...waits].some((jobs) => jobs.every(isHere)))
    );
  }

  #remove(job: string): void {
    this.#queue.delete(job);
    if (!this.#holders.delete(job)) return;
    const [first] = this.#queue;
    if (!first) return;
    const [next, admit] = first;
    this.#queue.delete(next);
    this.#holders.set(next, new Set());
    admit();
  }
}
