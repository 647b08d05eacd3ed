import { execFileSync } from 'node:child_process';
import { resolve } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { openDesk } from '../cli/desk.js';

// The example imports the built package, as a user's program does.
beforeAll(() => void execFileSync(process.execPath, ['scripts/build-if-stale.js']), 60_000);

/** The example leaves the terminal in line mode, so this is all it takes for a pipe to pass as one. */
const AS_TERMINAL = ['--import', 'data:text/javascript,process.stdin.isTTY=true'];

async function openExample() {
  const desk = await openDesk();
  const tsx = ['--import', resolve('node_modules/tsx/dist/loader.mjs')];
  const main = resolve('examples/three-agents/main.ts');
  return { ...desk, begin: (flags = []) => desk.launch([process.execPath, ...flags, ...tsx, main]) };
}

const spoken = (stdout) =>
  [...stdout.matchAll(/\b(planner|coder|tester): +(.*)/g)].map(([, who, text]) => `${who}: ${text}`);
const promptOf = async (example) => (await example.says('stdout', /Prompt (\w+) needs/))[1];

test('the others wait until a second terminal answers, and nobody talks over anyone', async () => {
  const { hr, begin, handraise } = await openExample();
  const example = begin();
  const id = await promptOf(example);
  await example.says('stdout', /tester \(pid \d+\) has a hand up/);
  expect(await hr.conch('three-agents').status()).toMatchObject({
    state: 'awaitingHuman',
    holder: { session: 'coder' },
  });

  await handraise('approve', id);

  const { code, stdout, stderr } = await example.ended;
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(spoken(stdout).slice(0, 5)).toEqual([
    'planner: Today we move the orders to the new table.',
    'coder: The migration is written, and every row is copied.',
    'coder: May I drop the old table?',
    'coder: Thank you. The old table is gone.',
    'tester: I have been waiting to say that the tests pass.',
  ]);
  expect(spoken(stdout).slice(5).toSorted()).toEqual([
    'coder: My branch is ready for review.',
    'planner: Next up is the release note.',
    'tester: Nothing more from me.',
  ]);
});

test('after Ctrl-C at the question it starts afresh, and takes an answer in its own terminal', async () => {
  const { hr, begin } = await openExample();
  const interrupted = begin();
  await promptOf(interrupted);
  interrupted.signalJob('SIGINT');
  await interrupted.ended;

  const example = begin(AS_TERMINAL);
  await example.says('stdout', /Or here\..*\] /);
  example.child.stdin.write('n\n');

  const { code, stdout } = await example.ended;
  expect(code).toBe(0);
  expect(spoken(stdout)).toContain('coder: Then the old table stays.');
  expect((await hr.prompts.list()).map(({ state }) => state)).toEqual(['cancelled', 'denied']);
});
