import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { exportFiles } from '../../src/adapters/files/export-files.js';
import { loadConfig, readPlanFile } from '../../src/adapters/files/yaml-files.js';
import { systemChildren } from '../../src/adapters/os/system-children.js';
import { systemMessenger } from '../../src/adapters/os/system-messenger.js';
import { systemWorkspaces } from '../../src/adapters/os/system-workspaces.js';
import { openSqliteStore } from '../../src/adapters/store/sqlite/sqlite-store.js';
import { HandraiseError } from '../../src/base/error.js';
import { loadPolicy } from '../../src/runtime/config/policy/policy.js';
import { Handraise } from '../../src/runtime/handraise.js';
import { virtualClock } from '../../src/testing/virtual-clock.js';
import { scratchFolder } from './scratch.js';

let lastPid = 0;

/**
 * A runtime whose world the test controls: `world.verdict` or `world.probe` says what probes find, `world.beforeCommit`
 * and `world.afterCommit` run around each commit, and with `world.deaf` the bell is never heard.
 */
export async function openFaultyRuntime({
  home = scratchFolder(),
  clock = virtualClock(),
  env = {},
  self = {},
  store: given,
  config: settings,
} = {}) {
  const world = {
    pid: self.pid ?? ++lastPid,
    probe: () => world.verdict,
    verdict: 'alive',
    deaf: false,
    commits: 0,
    beforeCommit() {},
    afterCommit() {},
  };
  const real = given ?? (await openSqliteStore(join(home, 'handraise.db')));
  const store = {
    ...real,
    listen: (onRing) => real.listen(() => world.deaf || onRing()),
    async begin(wish) {
      const tx = await real.begin(wish);
      async function commit(changes, premises) {
        if (changes.journal.length === 0) return tx.commit(changes, premises);
        world.beforeCommit(changes);
        const shift = await tx.commit(changes, premises);
        world.commits++;
        world.afterCommit(changes);
        return shift;
      }
      return { ...tx, commit };
    },
  };
  const identify = async (pid) => ({ host: 'test', boot: '', pidNamespace: '', pid, startTime: 0 });
  const processes = {
    self: async () => ({ ...(await identify(world.pid)), ...self }),
    identify,
    probe: async (identity) => world.probe(identity),
  };
  const config = await loadConfig(join(home, 'config.yaml'), settings);
  const warnings = [];
  const warn = (warning) => warnings.push(warning);
  const children = systemChildren(join(home, 'logs'));
  const hr = new Handraise({
    workspaces: systemWorkspaces(join(home, 'workspaces')),
    readPlanFile,
    ownCommand: () => ['handraise'],
    store,
    clock,
    processes,
    children,
    messenger: systemMessenger({ home }),
    exportFiles: exportFiles({ home }),
    config,
    policy: await loadPolicy(config.rules),
    env,
    warn,
  });
  onTestFinished(() => hr.close());
  return { hr, session: hr.session('agent'), clock, home, world, warnings };
}

export function diskFull() {
  throw new HandraiseError('store_full', 'The disk is full.');
}

export const journals = (changes, event) => changes.journal.some((entry) => entry.event === event);
