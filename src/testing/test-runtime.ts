import { mkdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import { openSqliteStore } from '../adapters/store/sqlite/sqlite-store.js';
import { systemPorts } from '../adapters/system-ports.js';
import { functionArgument, parseArgument } from '../base/arguments.js';
import { closedError, HandraiseError } from '../base/error.js';
import { randomId } from '../base/random-id.js';
import { checkConfig, resolveConfig, type Config } from '../runtime/config/config.js';
import { loadPolicy } from '../runtime/config/policy/policy.js';
import type { ConfigInput } from '../runtime/config/settings.js';
import type { Ports } from '../runtime/context.js';
import { Handraise } from '../runtime/handraise.js';
import { Human, type HumanScript, type ScriptedHuman } from './scripted-human.js';
import { settlingClock, START_OF_TESTS, type VirtualClock } from './virtual-clock.js';

export interface TestRuntimeOptions {
  /** All the settings and rules that there are. No file is read. */
  config?: ConfigInput;
  /** By default, the human never answers. */
  human?: HumanScript;
}

export interface TestRuntime extends AsyncDisposable {
  /** The runtime that is open now. */
  readonly hr: Handraise;
  readonly clock: VirtualClock;
  readonly human: ScriptedHuman;
  /** Faults that had no caller to throw to. */
  readonly warnings: readonly Error[];
  /** Closes `hr`, and opens another on the same store. */
  restart: () => Promise<Handraise>;
  /** Drops the store. It rejects if the human's script has thrown. */
  close: () => Promise<void>;
}

const testOptions = z.strictObject({ config: z.unknown().optional(), human: functionArgument.optional() });

/**
 * The real runtime on a store in memory. It reads no home and no config file, and of the environment only `PATH`.
 * @example
 * await using runtime = await openTestRuntime({ human: () => ({ type: 'approve', after: '1m' }) });
 * const outcome = runtime.hr.session('agent').ask({ title: 'Deploy?' });
 * await runtime.clock.advance('1m');
 * assert.equal((await outcome).status, 'approved');
 */
export async function openTestRuntime(options: TestRuntimeOptions = {}): Promise<TestRuntime> {
  parseArgument(testOptions, options, 'options');
  const config = configFrom(options.config);
  const policy = await loadPolicy(config.rules);
  const store = await openSqliteStore(':memory:');
  // The home is made only if a command or a task's workspace needs it.
  const home = join(tmpdir(), `handraise-test-${randomId()}`);
  const location = { home, store: ':memory:' };
  if (config.notify) await mkdir(home, { mode: 0o700 });
  const warnings: Error[] = [];
  let transactions = 0;
  const clock = settlingClock(START_OF_TESTS, () => transactions);
  const begin = () => {
    transactions++;
    return store.begin();
  };
  const ports: Ports = {
    ...systemPorts(location),
    store: { ...store, begin, close: async () => {} },
    clock,
    config,
    policy,
    env: { PATH: process.env.PATH },
    warn: (warning) => warnings.push(warning),
  };

  let hr = new Handraise(ports);
  let closed: Promise<void> | undefined;
  const faults: unknown[] = [];
  // Closing fails whoever waits for the answer, where the test would otherwise hang.
  const human = new Human(options.human ?? (() => undefined), clock, (fault) => {
    faults.push(fault);
    void hr.close();
  });
  human.watch(hr);

  async function stop(): Promise<void> {
    await human.stop();
    await hr.close();
  }

  async function restart(): Promise<Handraise> {
    await stop();
    if (faults.length > 0) throw faults[0];
    if (closed) throw closedError();
    human.watch((hr = new Handraise(ports)));
    return hr;
  }

  async function shutDown(): Promise<void> {
    await stop();
    await store.close();
    await rm(home, { recursive: true, force: true });
    if (faults.length > 0) throw faults[0];
  }

  const close = () => (closed ??= shutDown());
  return {
    get hr() {
      return hr;
    },
    clock,
    human,
    warnings,
    restart,
    close,
    [Symbol.asyncDispose]: close,
  };
}

function configFrom(input: unknown): Config {
  const locate = () => 'openTestRuntime({ config })';
  const config = resolveConfig({}, checkConfig(input, { takesMilliseconds: true, locate }));
  if (config.conch.voicemode === undefined) return config;
  throw new HandraiseError(
    'invalid_config',
    `${locate()}: conch.voicemode would use voicemode's real files. Leave it out.`,
  );
}
