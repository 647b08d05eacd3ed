import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openDesk } from '../cli/desk.js';
import { buildExamples } from './build-examples.js';

const commandOf = buildExamples(['agent-chart/main']);

/** The example leaves the terminal in line mode, so this is all it takes for a pipe to pass as one. */
const AS_TERMINAL = { NODE_OPTIONS: '--import=data:text/javascript,process.stdin.isTTY=true' };

async function openExample() {
  const desk = await openDesk();
  const ledger = join(desk.home, 'agent-ledger.txt');
  const start = (env) => {
    const run = desk.launch(commandOf('agent-chart/main'), env);
    return { ...run, says: async (pattern) => (await run.says('stdout', pattern))[1] };
  };
  return {
    ...desk,
    start,
    killAt: async (pattern) => {
      const run = start();
      const found = await run.says(pattern);
      run.signalJob('SIGKILL');
      await run.ended;
      return found;
    },
    payments: () => (existsSync(ledger) ? readFileSync(ledger, 'utf8') : ''),
  };
}

test('killed in each of its states, the agent goes on from there and pays once', async () => {
  const { hr, start, killAt, handraise, payments } = await openExample();
  await killAt(/you: /);
  await killAt(/→ delegate/);
  await killAt(/← delegate/);
  await handraise('reply', await killAt(/handraise reply (\w+)/), 'voucher');
  const id = await killAt(/handraise approve (\w+)/);

  const paying = start();
  await handraise('approve', id);
  await expect.poll(payments, { timeout: 30_000, interval: 10 }).not.toBe('');
  paying.signalJob('SIGKILL');
  await paying.ended;
  // On a slow machine, the bank may have answered before the kill.
  const last = start();
  if (await last.says(/handraise (settle)|That's all/)) await handraise('settle', id, '--as', 'done');

  const { code, stdout, stderr } = await last.ended;
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout).toContain('Picking up where the last run stopped.');
  expect(stdout).toContain('← lookUp parcel 17: Error: timed out');
  expect(stdout).toContain('← delegate: The policy says: Broken goods are refunded');
  expect(stdout).toContain('Order 17 is refunded.');
  expect(payments()).toBe(`${id}: order 17 by voucher\n`);
  expect((await hr.prompts.list()).map(({ state }) => state)).toEqual(['answered', 'succeeded']);
});

test('it takes answers at its own terminal, and the model hears a denial', async () => {
  const { start, payments } = await openExample();
  const run = start(AS_TERMINAL);
  await run.says(/\[card, voucher\] $/);
  run.child.stdin.write('Card\n');
  await run.says(/by card\?[^]*\[y, n\] $/);
  run.child.stdin.write('n\n');

  const { code, stdout } = await run.ended;
  expect(stdout).toMatch(/← refund: Error: denied[^]*did not go through/);
  expect([code, payments()]).toEqual([0, '']);
});
