import type { Clock } from '../../base/clock.js';
import { coalesce } from '../../base/coalesce.js';
import { hasCode } from '../../base/error.js';
import { JournalTail, type TailObserver } from './journal-tail.js';
import type { ActorRow, Changes, JournalRow, Store } from './store.js';

/** The poll runs on real time, whatever the clock. It covers a lost ring, a step of the wall clock and an owner's death. */
export const POLL_MS = 1000;

interface PollerContext {
  store: Store;
  clock: Clock;
  /** Fires overdue timers, and returns when the next is due. */
  fireTimers(): Promise<number | undefined>;
  probeOwners(): Promise<void>;
  onError: (error: unknown) => void;
}

export interface LastingFollower {
  /** Every commit from now on will be seen, so this is the moment to search for what came before. */
  started(): void;
  next(entry: JournalRow): void;
  /** Nothing follows, unless the store was restored. */
  error(error: unknown): void;
}

export type Following = Pick<JournalTail, 'started' | 'tried' | 'isLatest' | 'stop'>;

/**
 * Listens for the bell, sleeps until the next timer, and polls. It does so only while someone follows the
 * journal: with nobody looking, the next read catches up.
 */
export class Poller {
  /** Looks again for the next timer. */
  readonly setAlarm: () => void;
  readonly #context: PollerContext;
  readonly #tails = new Set<JournalTail>();
  readonly #probeOwners: () => void;
  readonly #waiters = new Set<object>();
  #listening: { poll: NodeJS.Timeout; stopRinging(): void } | undefined;
  /** A look for the next timer is under way, and may miss a commit. */
  #isLooking = false;
  #alarm: { dueAt: number; cancel(): void } | undefined;
  #isHalted = false;

  constructor(context: PollerContext) {
    this.#context = context;
    this.setAlarm = coalesce(() => this.#sleepUntilNextTimer(), context.onError);
    this.#probeOwners = coalesce(() => context.probeOwners(), context.onError);
  }

  follow(after: number | undefined, observer: TailObserver): Following {
    if (!this.#isHalted) this.#listening ??= this.#listen();
    const stop = () => {
      tail.stop();
      if (this.#tails.delete(tail) && this.#tails.size === 0) this.#stopListening();
    };
    const tail: JournalTail = new JournalTail(this.#context.store, after, {
      ...observer,
      error(error) {
        stop();
        observer.error(error);
      },
    });
    this.#tails.add(tail);
    this.setAlarm();
    return { started: tail.started, tried: tail.tried, isLatest: (row) => tail.isLatest(row), stop };
  }

  /** After a restore of the store, it begins again at the end. */
  followAlways(follower: LastingFollower): void {
    const error = (fault: unknown) => {
      this.#context.onError(fault);
      follower.error(fault);
      if (hasCode(fault, 'store_restored')) this.followAlways(follower);
    };
    const { started } = this.follow(undefined, { next: (entry) => follower.next(entry), error });
    void started.then(() => follower.started());
  }

  /** Keeps the process alive, while it follows the journal, until the returned function is called. */
  keepAlive(): () => void {
    const waiter = {};
    this.#waiters.add(waiter);
    this.#listening?.poll.ref();
    return () => {
      this.#waiters.delete(waiter);
      if (this.#waiters.size === 0) this.#listening?.poll.unref();
    };
  }

  /** This process has committed these. */
  announce({ actors, journal }: Changes): void {
    if (this.#tails.size === 0 || journal.length === 0) return;
    for (const tail of this.#tails) tail.offer(journal);
    // An alarm whose timer is gone does no harm: it finds nothing due, and is set again.
    const alarmAt = this.#isLooking ? Infinity : (this.#alarm?.dueAt ?? Infinity);
    if (actors.some(({ dueAt }) => dueAt !== null && dueAt < alarmAt)) this.setAlarm();
  }

  /** This process has read the row, perhaps before its followers have heard of the change. */
  expect(row: ActorRow): void {
    for (const tail of this.#tails) tail.expect(row);
  }

  failAll(error: unknown): void {
    for (const tail of this.#tails) tail.fail(error);
  }

  /** Stops polling for good, and tells no follower. */
  halt(): void {
    this.#isHalted = true;
    this.#stopListening();
  }

  #listen() {
    const wake = () => {
      for (const tail of this.#tails) tail.catchUp();
      this.setAlarm();
    };
    const stopRinging = this.#context.store.listen(wake);
    const poll = setInterval(() => {
      wake();
      this.#probeOwners();
    }, POLL_MS);
    return { poll: poll.unref(), stopRinging };
  }

  #stopListening(): void {
    this.#listening?.stopRinging();
    clearInterval(this.#listening?.poll);
    this.#alarm?.cancel();
    this.#listening = this.#alarm = undefined;
  }

  async #sleepUntilNextTimer(): Promise<void> {
    if (this.#tails.size === 0) return;
    const { clock } = this.#context;
    this.#isLooking = true;
    const dueAt = await this.#context.fireTimers().finally(() => (this.#isLooking = false));
    if (this.#tails.size === 0 || dueAt === this.#alarm?.dueAt) return;
    this.#alarm?.cancel();
    const ring = () => {
      this.#alarm = undefined;
      this.setAlarm();
    };
    this.#alarm =
      dueAt === undefined
        ? undefined
        : { dueAt, cancel: clock.after(dueAt - clock.now(), ring, { background: true }) };
  }
}
