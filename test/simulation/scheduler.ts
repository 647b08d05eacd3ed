import { AsyncResource } from 'node:async_hooks';

/** Far more than any burst of work needs. */
const MOST_TURNS_AT_ONCE = 5000;

let current;

/** The process whose turn it is. No promise crosses from one to another, so all that runs is its own. */
export const running = () => current;

/** Node runs a tick that a microtask has queued only when no microtask is left. */
const microtasksDrained = () => new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));

/** Runs simulated processes one turn at a time, in an order that its dice choose, on a time of its own. */
export class Scheduler {
  monotonicMs = 0;
  wallOffsetMs = Date.UTC(2030, 0, 1);
  processes = new Set();
  /** Set if work went on and on while no time passed. */
  hasSpun = false;
  /** Whether polls of a minute or more come. They are there for a restore, and would hide any other lost wake-up. */
  hasSlowPolls = false;

  constructor(roll) {
    this.roll = roll;
  }

  now() {
    return this.wallOffsetMs + this.monotonicMs;
  }

  /** Stops sooner if nobody has anything to do. */
  async run(turns = MOST_TURNS_AT_ONCE) {
    for (let turn = 0; turn < turns; turn++) {
      const ready = this.#awake().filter(({ queue }) => queue.length > 0);
      if (ready.length === 0) return;
      current = ready[this.roll(ready.length)];
      current.queue.shift()();
      await microtasksDrained();
    }
    this.hasSpun ||= turns === MOST_TURNS_AT_ONCE;
  }

  /** Stops at each timer on the way. A poll may be late, so each comes once, at the end: that is most of the speed. */
  async pass(ms) {
    const until = this.monotonicMs + ms;
    while (!this.hasSpun) {
      await this.run();
      const next = Math.min(...this.#awake().map((process) => process.nextDueAt()));
      if (next > until) break;
      this.monotonicMs = Math.max(this.monotonicMs, next);
      for (const process of this.#awake()) process.queueDue(process.timers);
    }
    this.monotonicMs = until;
    for (const process of this.#awake()) process.queueDue(process.polls);
  }

  #awake() {
    return [...this.processes].filter(({ isStopped }) => !isStopped);
  }
}

/** An event loop. Once it is killed, nothing that it waits for ever comes. */
export class Process {
  queue = [];
  timers = new Set();
  polls = new Set();
  /** As by SIGSTOP, or a laptop's lid. */
  isStopped = false;
  busyMs = 0;
  #scheduler;
  #onDeath = [];

  constructor(scheduler, identity) {
    Object.assign(this, identity);
    this.#scheduler = scheduler;
    scheduler.processes.add(this);
  }

  get isAlive() {
    return this.#scheduler.processes.has(this);
  }

  roll(sides) {
    return this.#scheduler.roll(sides);
  }

  soon(callback) {
    this.queue.push(callback);
  }

  nextTurn() {
    return new Promise((resolve) => this.soon(resolve));
  }

  /** Now and then the answer to a call is slow, and others act meanwhile. */
  perhapsLate(answer) {
    return this.roll(8) === 0 ? this.nextTurn().then(() => answer) : answer;
  }

  after(ms, callback) {
    return this.#arm(this.timers, ms, callback);
  }

  every(ms, callback) {
    return this.#arm(ms < 60_000 || this.#scheduler.hasSlowPolls ? this.polls : new Set(), ms, callback);
  }

  nextDueAt() {
    let soonest = Infinity;
    for (const { dueAt } of this.timers) soonest = Math.min(soonest, dueAt);
    return soonest;
  }

  queueDue(timers) {
    const now = this.#scheduler.monotonicMs;
    for (const timer of [...timers].filter(({ dueAt }) => dueAt <= now).sort((a, b) => a.dueAt - b.dueAt)) {
      timer.dueAt = now + timer.ms;
      this.timers.delete(timer);
      this.soon(timer.fire);
    }
  }

  onDeath(listener) {
    this.#onDeath.push(listener);
  }

  kill() {
    if (this.#scheduler.processes.delete(this)) for (const listener of this.#onDeath) listener();
  }

  #arm(timers, ms, callback) {
    // A real timer keeps the async context that set it.
    const context = new AsyncResource('Timer');
    let isCancelled = false;
    const timer = {
      ms,
      dueAt: this.#scheduler.monotonicMs + Math.max(0, ms),
      fire: () => isCancelled || context.runInAsyncScope(callback),
      cancel: () => void (timers.delete(timer), (isCancelled = true)),
      ref: () => timer,
      unref: () => timer,
    };
    timers.add(timer);
    return timer;
  }
}
