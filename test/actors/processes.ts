import { onTestFinished } from 'vitest';
import { waitFor } from 'xstate';
import { openStore } from '../../src/adapters/store/open-store.js';
import { locate } from '../../src/adapters/files/location.js';
import { systemPorts } from '../../src/adapters/system-ports.js';
import { HandraiseError } from '../../src/base/error.js';
import { checkConfig, resolveConfig } from '../../src/runtime/config/config.js';
import { loadPolicy } from '../../src/runtime/config/policy/policy.js';
import { Handraise } from '../../src/runtime/handraise.js';
import { virtualClock } from '../../src/testing/virtual-clock.js';
import { scratchFolder } from '../support/scratch.js';

export const inState = (handle, state) => waitFor(handle, (snapshot) => snapshot.matches(state));

const never = () => new Promise(() => {});

/**
 * Gives a function that opens runtimes which pass for processes. `another()` opens one more on the same store, and
 * after `kill()` a runtime reads and writes nothing, and the others find it gone.
 */
export function processesOn(newStore = () => undefined) {
  return async ({ config: settings = {} } = {}) => {
    const location = locate({ home: scratchFolder(), store: newStore() });
    const clock = virtualClock();
    const dead = new Set();
    let pids = 0;

    async function another(overrides = {}) {
      const source = { takesMilliseconds: true, locate: () => 'test' };
      const config = resolveConfig({}, checkConfig({ ...settings, ...overrides }, source));
      const identity = { host: 'test', boot: '', pidNamespace: '', pid: ++pids, startTime: 0 };
      const world = { commits: 0 };
      const real = await openStore(location);
      const isDead = () => dead.has(identity.pid);
      const whileAlive =
        (read) =>
        (...args) =>
          isDead() ? never() : read(...args);
      const begin = async (wish) => {
        const tx = await real.begin(wish);
        const commit = async (changes, premises) => {
          if (isDead()) return tx.rollback().then(never);
          const shift = await tx.commit(changes, premises);
          if (changes.journal.length === 0) return shift;
          world.commits++;
          if (world.losesAnswer) throw new HandraiseError('store_in_doubt', 'The answer was lost.');
          return shift;
        };
        return { ...tx, commit };
      };
      const warnings = [];
      const hr = new Handraise({
        ...systemPorts(location),
        store: {
          ...real,
          begin: whileAlive(begin),
          readJournal: whileAlive((...args) => real.readJournal(...args)),
          getActor: whileAlive((...args) => real.getActor(...args)),
        },
        clock: { ...clock, after: (ms, callback) => clock.after(ms, () => isDead() || callback()) },
        processes: {
          self: async () => identity,
          identify: async (pid) => ({ ...identity, pid }),
          probe: async ({ pid }) => (dead.has(pid) ? 'gone' : 'alive'),
        },
        config,
        policy: await loadPolicy(config.rules),
        env: {},
        warn: (warning) => warnings.push(warning),
      });
      onTestFinished(() => (isDead() ? real.close() : hr.close()));
      return { hr, clock, world, warnings, another, kill: () => void dead.add(identity.pid) };
    }
    return another();
  };
}
