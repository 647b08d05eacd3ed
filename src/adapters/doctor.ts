import { dirname, join, resolve } from 'node:path';
import { toError } from '../base/error.js';
import { formatBytes } from '../base/format-bytes.js';
import { shLine } from '../base/sh-line.js';
import type { Config } from '../runtime/config/config.js';
import { commandOf } from '../runtime/config/worker.js';
import { chatPlatformsIn } from '../runtime/config/channels.js';
import { loadPolicy } from '../runtime/config/policy/policy.js';
import type { Store } from '../runtime/engine/store.js';
import { ActorReader } from '../runtime/engine/actor-reader.js';
import type { Finding } from '../runtime/engine/store-upkeep.js';
import { checkActors, checkOwners, checkTimers, quietContext } from '../runtime/maintenance/actor-checks.js';
import { checkConsumers } from '../runtime/maintenance/consumer-upkeep.js';
import { CheckRunner, type Diagnosis } from '../runtime/maintenance/diagnosis.js';
import { checkActivities, checkTrees } from '../runtime/maintenance/tree-checks.js';
import { checkWorkspaces } from '../runtime/maintenance/workspace-checks.js';
import { checkChannels } from '../runtime/notify/channel-checks.js';
import {
  configPathOf,
  defaultHome,
  schemeOf,
  storeOf,
  withoutPassword,
  type Location,
} from './files/location.js';
import { loadConfig } from './files/yaml-files.js';
import { whyDiskIsFull } from './os/disk-space.js';
import { checkCanStart, ownCommand } from './os/programs.js';
import { systemClock } from './os/system-clock.js';
import { systemProcesses } from './os/system-processes.js';
import { openOlderStore, type OpenedOlderStore } from './store/open-older-store.js';
import { hasStore, openStore } from './store/open-store.js';
import { systemPorts } from './system-ports.js';
import { loadVoicemode } from './voicemode/load.js';

/** Runs doctor's checks. The config and the store are opened apart, so that a fault in one hides none in the other. */
export async function diagnose(location: Location): Promise<Diagnosis> {
  const runner = new CheckRunner();
  const opened: { config?: Config; store?: Store; older?: OpenedOlderStore } = {};

  await runner.run('config', async () => {
    const config = (opened.config = await loadConfig(configPathOf(location)));
    await loadPolicy(config.rules);
    if (config.conch.voicemode !== undefined) await loadVoicemode(config.conch.voicemode);
    return [];
  });
  const { config } = opened;
  if (config) await runner.run('commands', async () => missingCommands(config, location));
  await runner.run('disk', () => fullDisks(location));

  await runner.run('store', async () => {
    if (!(await hasStore(location))) return [noStore(location)];
    // Opening would migrate it, and so lock out the release that wrote it.
    opened.older = await openOlderStore(location);
    if (opened.older) return opened.older.work.findings();
    opened.store = await openStore(location);
    return [];
  });
  const { store, older } = opened;
  for (const [name, check] of Object.entries(older?.checks ?? {})) await runner.run(name, check);
  older?.close();
  if (store) await checkStore(store, location, config, runner).finally(() => store.close());
  return runner.diagnosis;
}

async function checkStore(
  store: Store,
  location: Location,
  config: Config | undefined,
  runner: CheckRunner,
): Promise<void> {
  const upkeep = await store.openUpkeep();
  for (const [name, check] of Object.entries(upkeep.checks)) await runner.run(name, check);
  await runner.run('lock', () => upkeep.amend(async () => ({})).then(() => []));
  upkeep.close();

  const context = () => ({
    store,
    processes: systemProcesses,
    now: (store.server?.clock ?? systemClock).now(),
    commandFor: (words: string[]) => commandFor(location, words),
  });
  await runner.run('actors', () => checkActors(context()));
  await runner.run('timers', () => checkTimers(context()));
  await runner.run('activities', () => checkActivities(context()));
  await runner.run('trees', () => checkTrees(context()));
  await runner.run('consumers', () => checkConsumers(context()));
  await runner.run('owners', () => checkOwners(context()));
  await runner.run('workspaces', () => checkWorkspaces(context(), systemPorts(location).workspaces));
  if (!config || chatPlatformsIn(config).length === 0) return;
  const reader = new ActorReader(store, quietContext());
  await runner.run('channels', () => checkChannels({ ...context(), reader }, config));
}

function commandFor({ home, store }: Location, words: string[]): string {
  return shLine([
    ...ownCommand(),
    ...words,
    ...(home === defaultHome() ? [] : ['--home', home]),
    ...(store === undefined ? [] : ['--store', withoutPassword(store)]),
  ]);
}

/** A store whose log has room left takes commits on a full disk, so no other check need fail. */
async function fullDisks(location: Location): Promise<Finding[]> {
  const store = storeOf(location);
  const logs = join(location.home, 'logs');
  const isFile = store !== ':memory:' && !schemeOf(store);
  for (const path of [location.home, logs, ...(isFile ? [dirname(store)] : [])]) {
    const why = whyDiskIsFull(path);
    if (!why) continue;
    const { children } = systemPorts(location);
    const bytes = children.diskIsFull() ? await children.freeLogs({ olderThanMs: 0, dryRun: true }) : 0;
    const prune = commandFor(location, ['prune', '--older-than', 'AGE']);
    const mend =
      bytes > 0
        ? `The logs of ended jobs take ${formatBytes(bytes)} in ${logs}. This frees those of that age: ${prune}`
        : 'Free some space. If a worker is filling it, stop that first.';
    return [{ severity: 'problem', message: `The disk that holds ${path} is full: ${why}.`, mend }];
  }
  return [];
}

function missingCommands({ workers, notify }: Config, location: Location): Finding[] {
  const commands = [
    ...Array.from(workers, ([name, worker]) => ({
      setting: `workers.${name}`,
      words: commandOf(worker),
      cwd: resolve(),
    })),
    ...(notify ? [{ setting: 'notify', words: notify, cwd: location.home }] : []),
  ];
  return commands.flatMap(({ setting, words: [program = ''], cwd }) => {
    try {
      checkCanStart(program, { cwd, env: process.env });
      return [];
    } catch (error) {
      const mend = `Install it, or correct ${setting} in ${configPathOf(location)}.`;
      return { severity: 'problem', message: `${setting}: ${toError(error).message}`, mend };
    }
  });
}

/** A new home has no store yet. A store that was named and is missing is more likely mistyped. */
function noStore(location: Location): Finding {
  return {
    severity: location.store === undefined ? 'warning' : 'problem',
    message: `There is no store at ${withoutPassword(storeOf(location))}.`,
    mend: 'Check --home, --store and their variables. If it is to be a new one, any other command makes it.',
  };
}
