import * as z from 'zod';
import { takeBotTokens } from './adapters/files/bot-tokens.js';
import { isInConnectedAgent } from './adapters/files/connections.js';
import { configPathOf, locate, type Location } from './adapters/files/location.js';
import { loadConfig } from './adapters/files/yaml-files.js';
import { systemClock } from './adapters/os/system-clock.js';
import { openStore } from './adapters/store/open-store.js';
import { systemPorts } from './adapters/system-ports.js';
import { loadVoicemode } from './adapters/voicemode/load.js';
import { functionArgument, parseArgument } from './base/arguments.js';
import type { Clock } from './base/clock.js';
import { warnOnce } from './base/error.js';
import { worksOnTask } from './runtime/board/sender.js';
import { resolveConfig, type Config, type ConfigLayer } from './runtime/config/config.js';
import { loadPolicy } from './runtime/config/policy/policy.js';
import { judgeBy, type PolicyFunction } from './runtime/config/policy/policy-function.js';
import type { ConfigInput } from './runtime/config/settings.js';
import type { Ports } from './runtime/context.js';
import { Core } from './runtime/core.js';
import { Handraise } from './runtime/handraise.js';
import type { Diagnosis } from './runtime/maintenance/diagnosis.js';

export interface OpenOptions {
  /** The folder for `config.yaml` and the store. By default `HANDRAISE_HOME`, or `~/.handraise`. */
  home?: string;
  /** The path of a SQLite file, a `postgres://` URL, or `:memory:`. By default `HANDRAISE_STORE`, or a file in `home`. */
  store?: string;
  /** Its settings override those of `config.yaml`, and its rules join them. */
  config?: ConfigInput;
  /** Judges each call beside the rules. A deny from either wins, and then an ask. */
  policy?: PolicyFunction;
  clock?: Clock;
  /** Hears of faults that have no caller to throw to, such as a damaged actor. By default, `process.emitWarning`. */
  onWarning?: (warning: Error) => void;
}

export type DoctorOptions = Pick<OpenOptions, 'home' | 'store'>;

const locationOptions = z.strictObject({
  home: z.string().min(1).optional(),
  store: z.string().min(1).optional(),
});

const openOptions = z.lazy(() =>
  locationOptions.extend({
    config: z.unknown().optional(),
    policy: functionArgument.optional(),
    clock: z
      .object({ now: functionArgument, monotonicNow: functionArgument, after: functionArgument })
      .optional(),
    onWarning: functionArgument.optional(),
  }),
);

/**
 * Opens the store, and makes it if need be. Any number of processes may have it open at once.
 * @example
 * const hr = await open({ config: { rules: [{ allow: 'read_*' }] } });
 */
export async function open(options: OpenOptions = {}): Promise<Handraise> {
  parseArgument(openOptions, options, 'options');
  takeBotTokens();
  const location = locate(options);
  const config = await loadConfig(configPathOf(location), options.config);
  return new Handraise(await openPorts(location, config, options));
}

/** @internal For the hook, which has the config file's settings already, and needs only a session. */
export async function openCore(
  location: Location,
  file: ConfigLayer,
  onWarning: OpenOptions['onWarning'],
): Promise<Core> {
  takeBotTokens();
  return new Core(await openPorts(location, resolveConfig(file, {}), { onWarning }));
}

async function openPorts(location: Location, config: Config, options: OpenOptions): Promise<Ports> {
  const { clock, onWarning = (warning) => process.emitWarning(warning) } = options;
  const warn = warnOnce(onWarning);
  const policy = await loadPolicy(config.rules, options.policy && judgeBy(options.policy, warn));
  const { voicemode } = config.conch;
  const floorsFor = voicemode === undefined ? undefined : await loadVoicemode(voicemode);
  const store = await openStore(location);
  return {
    ...systemPorts(location),
    store,
    clock: clock ?? store.server?.clock ?? systemClock,
    config,
    policy,
    env: process.env,
    worksOnTask: await worksOnTask(store, process.env),
    isInConnectedAgent: isInConnectedAgent(location, process.env),
    outsideFloors: floorsFor?.(store.id),
    warn,
  };
}

/**
 * Checks the config, the store and the owners. It works where `open` fails, makes no store, and changes no actor.
 * @example
 * const { healthy, findings } = await doctor();
 * if (!healthy) for (const { message, mend } of findings) console.error(message, mend);
 */
export async function doctor(options: DoctorOptions = {}): Promise<Diagnosis> {
  const location = locate(parseArgument(locationOptions, options, 'options'));
  return (await import('./adapters/doctor.js')).diagnose(location);
}
