import { execFile, execFileSync } from 'node:child_process';
import { promisify } from 'node:util';
import { beforeAll, expect, test } from 'vitest';

// The example imports the built package, as a user's program does.
beforeAll(() => void execFileSync(process.execPath, ['scripts/build-if-stale.js']), 60_000);

test("an agent's tests pass under node:test, with every edge of its chart taken", async () => {
  const flags = ['--import', 'tsx', '--test-reporter=tap'];
  const { stdout } = await promisify(execFile)(process.execPath, [...flags, 'examples/testing/main.ts']);
  expect(stdout).toMatch(/^# 6 of 6 edges$/m);
  expect(stdout).toMatch(/^# pass 4$/m);
});
