import { closedError, HandraiseError } from '../../src/base/error.js';
import { checkConfig, resolveConfig } from '../../src/runtime/config/config.js';
import { loadPolicy } from '../../src/runtime/config/policy/policy.js';
import { Handraise } from '../../src/runtime/handraise.js';
import { deferred } from '../support/runtime.js';

export const identityOf = (pid) => ({ host: 'test', boot: '', pidNamespace: '', pid, startTime: 0 });

export const configOf = (input) =>
  resolveConfig({}, checkConfig(input, { takesMilliseconds: true, locate: () => 'the model' }));

/**
 * A runtime that stands for one process. It is suspended between its steps, as by SIGSTOP: its calls to the
 * store wait, and its timers fire only at `wake()`. So nothing happens that the model has not planned.
 */
export async function openProcess(world, pid, { config = {}, env = {}, verdicts = {}, floor } = {}) {
  const real = await world.storage.open();
  const timers = new Set();
  const listeners = new Set();
  const underWay = new Set();
  let allowed = 'nothing';
  let change = deferred();
  let wantsLock = deferred();
  let failsNextWrite = false;

  function allow(what) {
    allowed = what;
    change.resolve();
    change = deferred();
    if (what === 'reads' || what === 'all') for (const ring of listeners) ring();
  }

  /** `call` is given the way to say that it is over. */
  async function pass(needs, call) {
    while (!needs.includes(allowed)) {
      if (allowed === 'killed') throw closedError();
      await change.promise;
    }
    const { promise, resolve } = deferred();
    underWay.add(promise);
    function done() {
      underWay.delete(promise);
      resolve();
    }
    try {
      return await call(done);
    } catch (error) {
      done();
      throw error;
    }
  }

  const read =
    (name) =>
    (...args) =>
      pass(['reads', 'all'], (done) => real[name](...args).finally(done));
  const store = {
    ...real,
    ...Object.fromEntries(
      Object.keys(real)
        .filter((name) => typeof real[name] === 'function')
        .map((name) => [name, read(name)]),
    ),
    close: () => real.close(),
    listen: (ring) => (listeners.add(ring), () => listeners.delete(ring)),
    begin() {
      wantsLock.resolve();
      return pass(['all'], async (done) => {
        const tx = await real.begin();
        async function commit(changes) {
          if (!failsNextWrite) return tx.commit(changes).finally(done);
          failsNextWrite = false;
          // What the chart did in this transaction is undone.
          world.taken.length = 0;
          throw new HandraiseError('store_full', 'The disk is full.');
        }
        return { ...tx, commit, rollback: () => tx.rollback().finally(done) };
      });
    },
  };

  const settings = configOf({ ...world.config, ...config });
  const hr = new Handraise({
    store,
    clock: {
      now: () => world.now,
      monotonicNow: () => world.now,
      after(_, callback) {
        const timer = { callback };
        timers.add(timer);
        return () => void timers.delete(timer);
      },
    },
    processes: {
      self: async () => identityOf(pid),
      identify: async (other) => identityOf(other),
      probe: async (other) => verdicts[other.pid] ?? 'alive',
    },
    children: world.children,
    workspaces: world.workspaces,
    outsideFloors: floor && new Map([['default', floor]]),
    ownCommand: () => ['handraise'],
    config: settings,
    policy: await loadPolicy(settings.rules),
    env,
    warn: (warning) => warning.code === 'store_full' || world.warnings.push(warning),
  });

  async function suspend() {
    allow('nothing');
    await Promise.all(underWay);
  }

  return {
    hr,
    pid,
    resume: () => allow('all'),
    /** The disk is full for the commit that has this event. */
    failCommitOf: (type) => world.onNext(type, () => (failsNextWrite = true)),

    wake() {
      const due = [...timers];
      timers.clear();
      for (const { callback } of due) callback();
    },

    /** Runs until `act` has its result. */
    async run(act) {
      allow('all');
      const result = await act(hr);
      await suspend();
      return result;
    },

    /** Runs until the chart has had an event of that type from it, and that has committed. */
    async runUntil(type, act = () => {}) {
      const suspended = new Promise((resolve) => world.onNext(type, () => resolve(suspend())));
      allow('all');
      world.inBackground(act(hr));
      await suspended;
    },

    /** Runs until it has made up its mind and asks for the write lock, so that another can get in first. */
    async runUntilItWrites(act = () => {}) {
      wantsLock = deferred();
      allow('reads');
      world.inBackground(act(hr));
      await wantsLock.promise;
      await suspend();
    },

    /** Nothing more of it reaches the store. */
    async kill() {
      await suspend();
      allow('killed');
      await hr.close();
    },
  };
}
