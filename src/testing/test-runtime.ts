import { mkdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import { openSqliteStore } from '../adapters/store/sqlite/sqlite-store.js';
import { systemPorts } from '../adapters/system-ports.js';
import { functionArgument, parseArgument } from '../base/arguments.js';
import { inThisContext } from '../base/async-context.js';
import { closedError, HandraiseError } from '../base/error.js';
import { randomId } from '../base/random-id.js';
import { currentScope } from '../base/scope.js';
import { checkConfig, resolveConfig, type Config } from '../runtime/config/config.js';
import { judgeBy, type PolicyFunction } from '../runtime/config/policy/policy-function.js';
import { loadPolicy } from '../runtime/config/policy/policy.js';
import type { ConfigInput } from '../runtime/config/settings.js';
import type { Ports } from '../runtime/context.js';
import type { Store } from '../runtime/engine/store.js';
import { Handraise } from '../runtime/handraise.js';
import { builtInKinds } from '../runtime/kinds.js';
import { Human, type HumanScript, type ScriptedHuman } from './scripted-human.js';
import { TestProcess } from './test-process.js';
import { settlingClock, START_OF_TESTS, type VirtualClock } from './virtual-clock.js';

export interface TestRuntimeOptions {
  /** All the settings and rules that there are. No file is read. */
  config?: ConfigInput;
  /** As in `open`. */
  policy?: PolicyFunction;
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
  /**
   * Drops `hr` as a kill would, at once, and opens another on the same store. Nothing more is written, no signal
   * aborts, and no promise of the old one ever settles.
   */
  crash: () => Promise<Handraise>;
  /** Drops the store. It rejects if the human's script has thrown. */
  close: () => Promise<void>;
}

/** A walk of a table gives up its turn between pages, and each has at least this many rows. */
const LONG_PAGE = 200;

const testOptions = z.strictObject({
  config: z.unknown().optional(),
  policy: functionArgument.optional(),
  human: functionArgument.optional(),
});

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
  const warnings: Error[] = [];
  const warn = (warning: Error) => void warnings.push(warning);
  const policy = await loadPolicy(config.rules, options.policy && judgeBy(options.policy, warn));
  const store = await openSqliteStore(':memory:');
  // The home is made only if a command or a task's workspace needs it.
  const home = join(tmpdir(), `handraise-test-${randomId()}`);
  const location = { home, store: ':memory:' };
  if (config.notify) await mkdir(home, { mode: 0o700 });
  const { shared, workBegun, ring } = observed(store);
  const time = settlingClock(START_OF_TESTS, () => human.idle().then(workBegun));
  const ports: Ports = {
    ...systemPorts(location),
    store: shared,
    clock: time,
    config,
    policy,
    env: { PATH: process.env.PATH },
    warn,
  };
  const self = await ports.processes.self();
  let crashes = 0;
  let host = new TestProcess(ports, self, crashes);
  let hr = new Handraise(host.ports);
  let hasStepped = false;

  const clock: VirtualClock = {
    ...time,
    after(delayMs, callback) {
      // What a call, an activity or a job sleeps on dies with their process. The test's own timers do not.
      const { call, jobs } = currentScope();
      return (call || jobs.length > 0 ? host.ports.clock : time).after(delayMs, callback);
    },
    step(ms) {
      hasStepped = true;
      time.step(ms);
    },
    advance(duration) {
      // A runtime would notice the step at its next poll, which comes in real time.
      if (hasStepped) ring();
      hasStepped = false;
      return time.advance(duration);
    },
  };

  let closed: Promise<void> | undefined;
  const faults: unknown[] = [];
  // Closing fails whoever waits for the answer, where the test would otherwise hang.
  const human = new Human(options.human ?? (() => undefined), time, (fault) => {
    faults.push(fault);
    void hr.close();
  });
  human.watch(hr);

  async function stop(): Promise<void> {
    await human.stop();
    await hr.close();
  }

  // Bound, or a runtime that is opened from inside a call would run all its work as a part of that call.
  const openNext = inThisContext(() => {
    if (faults.length > 0) throw faults[0];
    if (closed) throw closedError();
    human.watch((hr = new Handraise(host.ports)));
    return hr;
  });

  const restart = () => stop().then(() => openNext());

  async function crash(): Promise<Handraise> {
    if (faults.length > 0 || closed) return restart();
    host.kill();
    Handraise.engineOf(hr).halt();
    host = new TestProcess(ports, self, ++crashes);
    const next = openNext();
    // Left to the poll, this would happen at a moment of real time.
    await Promise.all(builtInKinds.map((kind) => Handraise.engineOf(next).probeOwners(kind)));
    return next;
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
    crash,
    close,
    [Symbol.asyncDispose]: close,
  };
}

/** The store as one runtime after another has it: none closes it, and it counts the work that takes many turns. */
function observed(store: Store) {
  let begun = 0;
  const listeners = new Set<() => void>();
  const countPage = <Row>(rows: Row[]) => {
    if (rows.length >= LONG_PAGE) begun++;
    return rows;
  };
  const shared: Store = {
    ...store,
    begin() {
      begun++;
      return store.begin();
    },
    findActors: (query) => store.findActors(query).then(countPage),
    readJournal: (after, limit) => store.readJournal(after, limit).then(countPage),
    listen(onRing) {
      listeners.add(onRing);
      return () => void listeners.delete(onRing);
    },
    close: async () => {},
  };
  return { shared, workBegun: () => begun, ring: () => listeners.forEach((onRing) => onRing()) };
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
