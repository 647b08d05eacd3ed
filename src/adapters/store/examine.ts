import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { toError } from '../../base/error.js';
import { shLine } from '../../base/sh-line.js';
import type { Config } from '../../runtime/config/config.js';
import { loadPolicy } from '../../runtime/config/policy/policy.js';
import type { Store } from '../../runtime/engine/store.js';
import type { Trouble } from '../../runtime/engine/store-upkeep.js';
import { damagedActors, overdueTimers, troubledOwners } from '../../runtime/maintenance/actor-checks.js';
import { Checkup, type Diagnosis } from '../../runtime/maintenance/checkup.js';
import { loadConfig } from '../files/config-file.js';
import { defaultHome, schemeOf, storeOf, withoutPassword, type Location } from '../files/location.js';
import { checkCanStart } from '../os/gated-command.js';
import { ownCommand } from '../os/own-command.js';
import { systemClock } from '../os/system-clock.js';
import { systemProcesses } from '../os/system-processes.js';
import { loadVoicemode } from '../voicemode/load.js';
import { openStore } from './open-store.js';
import { toStoreError } from './sqlite/faults.js';

/** Each part is opened on its own, so that a fault in one hides none in another. */
export async function examine(location: Location): Promise<Diagnosis> {
  const checkup = new Checkup();
  const opened: { config?: Config; store?: Store } = {};

  await checkup.run('config', async () => {
    const config = (opened.config = await loadConfig(join(location.home, 'config.yaml')));
    await loadPolicy(config.rules);
    if (config.conch.voicemode !== undefined) await loadVoicemode(config.conch.voicemode);
    return [];
  });
  const { config } = opened;
  if (config) await checkup.run('commands', async () => missingCommands(config, location));

  await checkup.run('store', async () => {
    if (!(await isThere(storeOf(location)))) return [noStore(location)];
    opened.store = await openStore(location);
    return [];
  });
  const { store } = opened;
  if (store) await examineStore(store, location, checkup).finally(() => store.close());
  return checkup.diagnosis;
}

async function examineStore(store: Store, { home, store: named }: Location, checkup: Checkup): Promise<void> {
  const upkeep = await store.openUpkeep();
  for (const [name, check] of Object.entries(upkeep.checks)) await checkup.run(name, check);
  await checkup.run('lock', () => upkeep.amend(async () => ({})).then(() => []));
  upkeep.close();

  const flags = [
    ...(home === defaultHome() ? [] : ['--home', home]),
    ...(named === undefined ? [] : ['--store', withoutPassword(named)]),
  ];
  const patient = () => ({
    store,
    processes: systemProcesses,
    now: (store.server?.clock ?? systemClock).now(),
    commandFor: (words: string[]) => shLine([...ownCommand(), ...words, ...flags]),
  });
  await checkup.run('actors', () => damagedActors(patient()));
  await checkup.run('timers', () => overdueTimers(patient()));
  await checkup.run('owners', () => troubledOwners(patient()));
}

function missingCommands({ workers, notify }: Config, { home }: Location): Trouble[] {
  const commands = [
    ...Array.from(workers, ([name, words]) => ({ setting: `workers.${name}`, words, cwd: resolve() })),
    ...(notify ? [{ setting: 'notify', words: notify, cwd: home }] : []),
  ];
  return commands.flatMap(({ setting, words: [program = ''], cwd }) => {
    try {
      checkCanStart(program, { cwd, env: process.env });
      return [];
    } catch (error) {
      const mend = `Install it, or correct ${setting} in ${join(home, 'config.yaml')}.`;
      return { severity: 'problem', message: `${setting}: ${toError(error).message}`, mend };
    }
  });
}

async function isThere(store: string): Promise<boolean> {
  const scheme = schemeOf(store);
  if (scheme === 'postgres' || scheme === 'postgresql')
    return (await import('./postgres/has-store.js')).hasPostgresStore(store);
  // Opening it says what is wrong with another scheme.
  if (scheme || store === ':memory:') return true;
  try {
    return Boolean(statSync(store, { throwIfNoEntry: false })?.size);
  } catch (error) {
    throw toStoreError(error, store);
  }
}

/** A new home has none. One that was named is more likely mistyped. */
function noStore(location: Location): Trouble {
  return {
    severity: location.store === undefined ? 'warning' : 'problem',
    message: `There is no store at ${withoutPassword(storeOf(location))}.`,
    mend: 'Check --home, --store and their variables. If it is to be a new one, any other command makes it.',
  };
}
