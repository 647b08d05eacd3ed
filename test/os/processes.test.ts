import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { openPortableTable, START_TIME_TOLERANCE_MS } from '../../src/adapters/os/process-table.js';
import { createProcesses, systemProcesses } from '../../src/adapters/os/system-processes.js';
import { isRoot } from '../support/privileges.js';
import { startProgram } from '../support/programs.js';

const portableProcesses = createProcesses(openPortableTable);

async function startIdle(processes, options = {}) {
  const program = startProgram('idle', [], options);
  await program.next();
  return { ...program, identity: await processes.identify(program.child.pid) };
}

describe.each([
  ['on this system', systemProcesses],
  ['without /proc', portableProcesses],
])('%s', (_, processes) => {
  test('this process is alive, and keeps one identity', async () => {
    const self = await processes.self();
    expect(self).toMatchObject({ host: hostname(), pid: process.pid });
    expect(await processes.self()).toEqual(self);
    expect(await processes.probe(JSON.parse(JSON.stringify(self)))).toBe('alive');
  });

  test('another process is alive, even while it is stopped, and gone once it is killed', async () => {
    const { child, identity, kill } = await startIdle(processes);
    expect(await processes.probe(identity)).toBe('alive');
    child.kill('SIGSTOP');
    expect(await processes.probe(identity)).toBe('alive');
    await kill();
    expect(await processes.probe(identity)).toBe('gone');
    expect(await processes.identify(child.pid)).toBeUndefined();
  });

  test.each(['host', 'boot', 'pidNamespace'])(
    'a pid that is free here says nothing of another %s',
    async (part) => {
      const { identity, kill } = await startIdle(processes);
      await kill();
      expect(await processes.probe({ ...identity, [part]: 'elsewhere' })).toBe('unknown');
    },
  );

  test.each([0, -1, 1.5, Number.NaN, 2 ** 40])('%d is the pid of no process', async (pid) => {
    expect(await processes.identify(pid)).toBeUndefined();
    expect(await processes.probe({ ...(await processes.self()), pid })).toBe('unknown');
  });
});

describe.runIf(process.platform === 'linux')('with /proc', () => {
  test('a reused pid is gone', async () => {
    const self = await systemProcesses.self();
    expect(await systemProcesses.probe({ ...self, startTime: self.startTime - 1 })).toBe('gone');
  });

  test('a name with spaces and parentheses hides nothing', async () => {
    const before = await startIdle(systemProcesses);
    const named = await startIdle(systemProcesses, { env: { NODE_OPTIONS: '--title="a) Z (b c) 1"' } });
    const after = await startIdle(systemProcesses);
    expect(named.identity.startTime).toBeGreaterThanOrEqual(before.identity.startTime);
    expect(named.identity.startTime).toBeLessThanOrEqual(after.identity.startTime);
    expect(await systemProcesses.probe(named.identity)).toBe('alive');
  });

  test('a zombie is gone', async () => {
    // The shell turns into a program that knows of no child, and so never collects it.
    const script = 'sleep 600 & exec "$0" -e "console.log(String($!)); process.stdin.resume()"';
    const parent = spawn('sh', ['-c', script, process.execPath]);
    onTestFinished(() => void parent.kill());
    const pid = Number(await once(parent.stdout, 'data'));
    const identity = await systemProcesses.identify(pid);
    process.kill(pid, 'SIGKILL');
    await expect.poll(() => systemProcesses.probe(identity), { timeout: 30_000 }).toBe('gone');
    expect(existsSync(`/proc/${pid}`)).toBe(true);
    expect(await systemProcesses.identify(pid)).toBeUndefined();
  });

  test.runIf(isRoot)("another user's process is not gone", async () => {
    expect(await startProgram('probe-as-nobody').next()).toMatch(/^(alive|unknown)$/);
  });
});

describe('start times without /proc', () => {
  test('they match within the tolerance, and beyond it prove nothing', () => {
    const table = openPortableTable();
    const gaps = [-1, 1].flatMap((sign) =>
      [START_TIME_TOLERANCE_MS, START_TIME_TOLERANCE_MS + 1].map((ms) => sign * ms),
    );
    expect(gaps.map((gap) => table.compareStartTimes(1e12, 1e12 + gap))).toEqual([
      'alive',
      'unknown',
      'alive',
      'unknown',
    ]);
  });

  test('a step of the clock makes a live process unknown, never gone', async () => {
    const { identity } = await startIdle(portableProcesses);
    vi.setSystemTime(Date.now() + 3_600_000);
    onTestFinished(() => vi.useRealTimers());
    expect(await portableProcesses.probe(identity)).toBe('unknown');
  });

  test('when ps is missing, a live process is unknown and a dead one is still gone', async () => {
    const { identity, kill } = await startIdle(portableProcesses);
    vi.stubEnv('PATH', '/missing');
    onTestFinished(() => vi.unstubAllEnvs());
    expect(await portableProcesses.probe(identity)).toBe('unknown');
    await kill();
    expect(await portableProcesses.probe(identity)).toBe('gone');
  });
});
