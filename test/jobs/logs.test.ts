import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { systemClock } from '../../src/adapters/os/system-clock.js';
import { startProgram } from '../support/programs.js';
import { openRuntime } from '../support/runtime.js';
import { AWAIT_FILE, firstLine, sh } from './support.js';

const MIB = 1024 * 1024;
const COUNT = 'awk \'BEGIN { for (n = 1; n <= 600000; n++) printf "%07d\\n", n }\'';

/** A log of `COUNT` is within the cap, says exactly what it lacks, and has every line from there on. */
function expectEndOfCount(path) {
  expect(statSync(path).size).toBeLessThanOrEqual(MIB);
  const [, dropped, rest] = /^\[handraise dropped the first (\d+) bytes of this log\]\n(.*)$/s.exec(
    readFileSync(path, 'utf8'),
  );
  expect(Number(dropped) + rest.length).toBe(8 * 600_000);
  const lines = rest.split('\n').slice(1, -1);
  expect(lines.findIndex((line, index) => Number(line) !== 600_001 - lines.length + index)).toBe(-1);
}

describe("a command's logs", () => {
  it('keep their end, and stay within their cap', async () => {
    const { hr } = await openRuntime({ config: { jobs: { logMiB: 1 } } });
    const job = await hr.jobs().start({ command: sh(`${COUNT}; ${COUNT} >&2`) });
    expect(await job.result()).toMatchObject({ status: 'succeeded' });
    expectEndOfCount(job.logs.stdout);
    expectEndOfCount(job.logs.stderr);
  });

  it('are capped after its supervisor has been killed', async () => {
    const { hr, home } = await openRuntime({ clock: systemClock });
    writeFileSync(join(home, 'config.yaml'), 'jobs: { logMiB: 1 }');
    const go = join(home, 'go');
    const jobs = [{ id: 'it', command: sh(`echo up >&2; ${AWAIT_FILE}; ${COUNT}`, go) }];
    const pool = startProgram('job-pool', [JSON.stringify({ home, jobs })]);
    await pool.next();
    const { logs } = await hr.jobs().get('it');
    await firstLine({ logs: { stdout: logs.stderr } });
    await pool.kill();
    writeFileSync(go, '');
    await vi.waitFor(() => expectEndOfCount(logs.stdout), { timeout: 10_000, interval: 100 });
    expect(readFileSync(logs.stderr, 'utf8')).toBe('up\n');
  });

  it('keep a result whole, whatever the cap', async () => {
    const { hr } = await openRuntime({ config: { jobs: { logMiB: 1 } } });
    const job = await hr.jobs().start({ command: ['cat'], stdin: `"${'x'.repeat(2 * MIB)}"`, output: {} });
    expect((await job.result()).value).toHaveLength(2 * MIB);
  });
});
