import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { faults } from './faults.js';

function runWithFault(name, [file, title]) {
  const args = [
    'node_modules/vitest/vitest.mjs',
    'run',
    file,
    '-t',
    title,
    '-c',
    'test/controls/vitest.config.ts',
    '--reporter=json',
  ];
  return new Promise((resolve) =>
    execFile(process.execPath, args, { env: { ...process.env, FAULT: name } }, (_, stdout) =>
      resolve(stdout),
    ),
  );
}

test.for(Object.entries(faults))(
  'a test fails without the %s',
  async ([name, { file, remove, caughtBy }]) => {
    expect(readFileSync(file, 'utf8').split(remove), `"${remove}" must stand once in ${file}`).toHaveLength(
      2,
    );
    const { numFailedTests, numPassedTests } = JSON.parse(await runWithFault(name, caughtBy));
    expect({ numFailedTests, numPassedTests }).toEqual({ numFailedTests: 1, numPassedTests: 0 });
  },
);
