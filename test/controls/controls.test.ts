import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openSimulator } from '../simulation/support.js';
import { faults } from './faults.js';
import { editsOf, patch } from './patch.js';

/** The search stops at the first broken promise, which most often comes within twenty. */
const MOST_HISTORIES = 500;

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

const entries = Object.entries(faults);

test.for(entries)('the fault "%s" still fits the source', ([, fault]) => {
  for (const { file, remove } of editsOf(fault))
    expect(readFileSync(file, 'utf8').split(remove), `"${remove}" must stand once in ${file}`).toHaveLength(
      2,
    );
});

// A crash of the simulation rejects, and a crash in the product breaks another promise. Neither passes.
test.for(entries.filter(([, { breaks }]) => breaks))(
  'the simulation catches the fault "%s"',
  async ([, fault]) => {
    const simulator = await openSimulator([patch(fault)]);
    const { failure } = await simulator.simulate({
      seed: 0,
      runs: MOST_HISTORIES,
      theme: fault.theme,
      under: fault.under,
      shrinks: false,
    });
    const { promise, how } = failure ?? { promise: 'none' };
    expect({ promise, how }).toEqual({ promise: fault.breaks, how });
  },
);

test.for(entries.filter(([, { caughtBy }]) => caughtBy))(
  'a test catches the fault "%s"',
  async ([name, { caughtBy }]) => {
    const { testResults } = JSON.parse(await runWithFault(name, caughtBy));
    const ran = testResults[0].assertionResults.filter(({ status }) => status !== 'skipped');
    expect(ran).toMatchObject([
      { status: 'failed', failureMessages: [expect.stringMatching(/^AssertionError/)] },
    ]);
  },
);
