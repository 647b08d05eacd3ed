import { join } from 'node:path';
import * as z from 'zod';
import { loadConfig } from './adapters/files/config-file.js';
import { exportFiles } from './adapters/files/export-files.js';
import { environmentFor, locate } from './adapters/files/location.js';
import { readPlanFile } from './adapters/files/plan-file.js';
import { ownCommand } from './adapters/os/own-command.js';
import { systemChildren } from './adapters/os/system-children.js';
import { systemClock } from './adapters/os/system-clock.js';
import { systemMessenger } from './adapters/os/system-messenger.js';
import { systemProcesses } from './adapters/os/system-processes.js';
import { systemWorkspaces } from './adapters/os/system-workspaces.js';
import { openStore } from './adapters/store/open-store.js';
import { loadVoicemode } from './adapters/voicemode/load.js';
import { functionArgument, parseArgument } from './base/arguments.js';
import type { Clock } from './base/clock.js';
import { warnOnce } from './base/error.js';
import { loadPolicy } from './runtime/config/policy/policy.js';
import type { ConfigInput } from './runtime/config/settings.js';
import { Handraise } from './runtime/handraise.js';
import type { Diagnosis } from './runtime/maintenance/checkup.js';

export interface OpenOptions {
  /** The folder for `config.yaml` and the store. By default `HANDRAISE_HOME`, or `~/.handraise`. */
  home?: string;
  /** The path of a SQLite file, a `postgres://` URL, or `:memory:`. By default `HANDRAISE_STORE`, or a file in `home`. */
  store?: string;
  /** Its settings override those of `config.yaml`, and its rules join them. */
  config?: ConfigInput;
  clock?: Clock;
  /** Hears of faults that have no caller to throw to, such as a damaged actor. By default, `process.emitWarning`. */
  onWarning?: (warning: Error) => void;
}

const openOptions = z.strictObject({
  home: z.string().min(1).optional(),
  store: z.string().min(1).optional(),
  config: z.unknown().optional(),
  clock: z
    .object({ now: functionArgument, monotonicNow: functionArgument, after: functionArgument })
    .optional(),
  onWarning: functionArgument.optional(),
});

/**
 * Opens the store, and makes it if need be. Any number of processes may have it open at once.
 * @example
 * const hr = await open({ config: { rules: [{ allow: 'read_*' }] } });
 */
export async function open(options: OpenOptions = {}): Promise<Handraise> {
  parseArgument(openOptions, options, 'options');
  const { env } = process;
  const { clock, onWarning = (warning) => process.emitWarning(warning) } = options;
  const location = locate(options);
  const { home } = location;
  const config = await loadConfig(join(home, 'config.yaml'), options.config);
  const policy = await loadPolicy(config.rules);
  const { voicemode } = config.conch;
  const floorsFor = voicemode === undefined ? undefined : await loadVoicemode(voicemode);
  const store = await openStore(location);
  return new Handraise({
    store,
    clock: clock ?? store.server?.clock ?? systemClock,
    processes: systemProcesses,
    workspaces: systemWorkspaces(join(home, 'workspaces')),
    readPlanFile,
    ownCommand,
    children: systemChildren(join(home, 'logs')),
    messenger: systemMessenger(location),
    exportFiles: exportFiles(location),
    location: environmentFor(location),
    config,
    policy,
    env,
    outsideFloors: floorsFor?.(store.id),
    warn: warnOnce(onWarning),
  });
}

export type DoctorOptions = Pick<OpenOptions, 'home' | 'store'>;

const doctorOptions = z.strictObject({
  home: z.string().min(1).optional(),
  store: z.string().min(1).optional(),
});

/** Checks the config, the store and the owners. It works where `open` fails, makes no store, and changes no actor. */
export async function doctor(options: DoctorOptions = {}): Promise<Diagnosis> {
  const location = locate(parseArgument(doctorOptions, options, 'options'));
  return (await import('./adapters/store/examine.js')).examine(location);
}
