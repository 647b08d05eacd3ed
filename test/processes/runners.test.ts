import { expect, test } from 'vitest';
import { eventWith, openRuntime } from '../support/runtime.js';
import { virtualClock } from '../../src/testing/virtual-clock.js';
import { approveNext, openStage } from './stage.js';

/** Starts a caller, and returns when it is in the middle of its approved call. */
async function startRunner({ hr, start }, options = {}) {
  const runner = start('caller', { hold: true, ...options }, { stdio: ['pipe', 'pipe', 'inherit', 'pipe'] });
  const id = await approveNext(hr, runner);
  await runner.next();
  return { id, runner };
}

async function settleEitherWay(hr, id) {
  const receipts = await Promise.all(['done', 'retry'].map((as) => hr.prompts.settle(id, { as })));
  return receipts.map(({ status }) => status);
}

test('a call cannot be settled while its runner is alive', async () => {
  const stage = await openStage();
  const { id, runner } = await startRunner(stage);

  expect(await settleEitherWay(stage.hr, id)).toEqual(['running', 'running']);

  runner.child.stdin.end();
  expect(await runner.next()).toMatchObject({ status: 'succeeded', value: { ranIn: runner.child.pid } });
  expect(stage.runs()).toEqual([runner.child.pid]);
});

test('a stopped runner keeps its call past the lease, and finishes it when it is continued', async () => {
  const stage = await openStage();
  const { hr, home, runs } = stage;
  const { id, runner } = await startRunner(stage);
  runner.child.kill('SIGSTOP');
  const { hr: anHourLater } = await openRuntime({ home, clock: virtualClock(Date.now() + 3_600_000) });

  expect(await anHourLater.prompts.get(id)).toMatchObject({ state: 'running', overdue: true });
  expect(await settleEitherWay(anHourLater, id)).toEqual(['running', 'running']);

  runner.child.kill('SIGCONT');
  runner.child.stdin.end();
  expect(await runner.next()).toMatchObject({ status: 'succeeded', value: { ranIn: runner.child.pid } });
  expect(await hr.prompts.get(id)).toMatchObject({ state: 'succeeded' });
  expect(runs()).toEqual([runner.child.pid]);
});

test('whoever is waiting learns by itself that the runner has died', async () => {
  const stage = await openStage();
  const { id, runner } = await startRunner(stage);
  const lost = eventWith(stage.hr, { id, to: 'unknown' });

  await runner.kill();

  expect(await lost).toMatchObject({ from: 'running', event: 'ownerProbed' });
});

test("a dead runner's call that is settled as done does not run again", async () => {
  const stage = await openStage();
  const { hr, start, runs } = stage;
  const { id, runner } = await startRunner(stage);
  await runner.kill();

  expect(await hr.prompts.settle(id, { as: 'done' })).toEqual({ status: 'recorded' });

  expect(await start('caller').next()).toMatchObject({ id, status: 'succeeded', valueKept: false });
  expect(runs()).toEqual([runner.child.pid]);
});

test("a dead runner's call that is settled for a retry runs exactly once more", async () => {
  const stage = await openStage();
  const { hr, start, runs } = stage;
  const { id, runner } = await startRunner(stage);
  await runner.kill();

  expect(await hr.prompts.settle(id, { as: 'retry' })).toEqual({ status: 'recorded' });

  const second = start('caller');
  const result = { id, status: 'succeeded', value: { ranIn: second.child.pid } };
  expect(await second.next()).toMatchObject({ ...result, replayed: false });
  expect(await start('caller').next()).toMatchObject({ ...result, replayed: true });
  expect(runs()).toEqual([runner.child.pid, second.child.pid]);
});

test('an adopted child keeps the call running after its parent is killed, until it ends too', async () => {
  const stage = await openStage();
  const { hr, runs } = stage;
  const { id, runner } = await startRunner(stage, { adoptChild: true });
  const lifeline = runner.child.stdio[3];

  await runner.kill();
  expect(await hr.prompts.get(id)).toMatchObject({ state: 'running' });
  expect(await settleEitherWay(hr, id)).toEqual(['running', 'running']);

  lifeline.destroy();
  await eventWith(hr, { id, to: 'unknown' });
  expect(await hr.prompts.settle(id, { as: 'done' })).toEqual({ status: 'recorded' });
  expect(runs()).toEqual([runner.child.pid]);
});
