import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { programPath } from '../support/programs.js';
import { scratchFolder } from '../support/scratch.js';

/** One process at a time, and none of the test's own: the command line always finds nothing running. */
function openShop(store) {
  const home = scratchFolder();
  const ledger = join(home, 'ledger');
  writeFileSync(ledger, '');
  const env = { HOME: home, HANDRAISE_HOME: home, HANDRAISE_STORE: store, USER: 'ann' };
  const start = (name, ...args) =>
    promisify(execFile)(process.execPath, [programPath(name), ...args], { env });
  return {
    handraise: async (...args) => JSON.parse((await start('handraise', ...args, '--json')).stdout),
    payments: () => readFileSync(ledger, 'utf8').split('\n').filter(Boolean),
    /** Gives the commits that it began and, unless it was killed, the machine's state. */
    run: async (dieAt) => {
      const { stdout, stderr, signal } = await start('refunder', JSON.stringify({ ledger, dieAt })).catch(
        (error) => error,
      );
      expect({ stderr, signal }).toEqual({ stderr: '', signal: dieAt && 'SIGKILL' });
      const lines = stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
      return { commits: lines.map(({ commit }) => commit).filter(Boolean), state: lines.at(-1).state };
    },
  };
}

/** Takes a refund to `paid`, and requires that it is paid once. The run that asks may be killed, and the one that pays. */
async function refund(store, whileAsking, whilePaying) {
  const { run, handraise, payments } = openShop(store);
  const asking = await run(whileAsking);
  let inbox = await handraise('prompts');
  if (inbox.length === 0) {
    await run();
    inbox = await handraise('prompts');
  }
  expect(inbox).toMatchObject([{ state: 'pending', tool: 'refund', input: { order: 17 } }]);
  const [{ id }] = inbox;
  await handraise('approve', id);
  expect(payments()).toEqual([]);

  const paying = await run(whilePaying);
  let { state } = whilePaying ? await run() : paying;
  let settledAs;
  if (state === 'paying') {
    settledAs = payments().length > 0 ? 'done' : 'retry';
    await handraise('settle', id, '--as', settledAs);
    ({ state } = await run());
  }
  expect({ state, payments: payments() }).toEqual({ state: 'paid', payments: [`17 ${id}`] });
  return { commits: [...asking.commits, ...paying.commits], settledAs };
}

/**
 * Each refund is killed twice, which halves the processes. The third field is what a human has to say: from the
 * claim until the result is stored, the store cannot tell whether the money has left.
 */
const KILLS = [
  ['before refund xstate.init', 'before prompt claim', undefined],
  ['after refund xstate.init', 'after prompt claim', 'retry'],
  ['inside draft', 'inside pay, unpaid', 'retry'],
  ['at rest', 'inside pay, paid', 'done'],
  ['before prompt raise', 'before prompt succeed', 'done'],
  ['after prompt raise', 'after prompt succeed', undefined],
];

export function testRefund(newStore) {
  test('a refund that is approved with nothing running is paid after a restart', async () => {
    const { commits, settledAs } = await refund(newStore());
    expect(settledAs).toBeUndefined();
    // So the kills miss no commit. The chart's description has one of its own on a slow machine.
    const isTried = (step) => step.endsWith(' describe') || KILLS.flat().includes(`after ${step}`);
    expect(commits.filter((steps) => !steps.some(isTried))).toEqual([]);
  });

  test.for(KILLS)(
    'a refund that is killed %s, and then %s, is paid once',
    async ([whileAsking, whilePaying, needs]) => {
      expect((await refund(newStore(), whileAsking, whilePaying)).settledAs).toBe(needs);
    },
  );
}
