import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { ActorReader } from '../../src/runtime/engine/actor-reader.js';
import { Pruning } from '../../src/runtime/maintenance/pruning.js';
import { kettleMachine } from '../actors/kettle.js';
import { eventWith, history, openRuntime } from '../support/runtime.js';
import {
  approvedCall,
  DAY,
  exportOf,
  finishedCall,
  finishTask,
  furnish,
  payment,
  tamper,
} from './support.js';

const olderThan = '7d';

async function pruneLater({ hr, clock }) {
  await clock.advance(8 * DAY);
  return (await hr.prune({ olderThan })).actors;
}

const keysOf = async (board) => (await board.list()).map(({ key }) => key);

test('it goes by the last change, a dry run foretells it, and a pruned key asks again', async () => {
  const runtime = await openRuntime({ config: { prompts: { expiresIn: '30d' } } });
  const { hr, session, clock } = runtime;
  await finishedCall(runtime, 'old');
  const late = await session.raise({ title: 'Answered late' });
  const pending = await session.raise({ title: 'Pending' });
  await clock.advance(8 * DAY);
  await hr.prompts.deny(late.id);

  const before = await exportOf(hr);
  expect(await hr.prune({ olderThan, dryRun: true })).toEqual({
    dryRun: true,
    actors: { prompt: 1 },
    events: 4,
  });
  expect(await exportOf(hr)).toBe(before);
  expect(await hr.prune({ olderThan })).toEqual({ dryRun: false, actors: { prompt: 1 }, events: 4 });
  expect((await history(hr)).map(({ id }) => id)).toEqual([late.id, pending.id, late.id]);
  expect(await session.guard({ ...payment('old'), wait: 0 }, () => {})).toMatchObject({ status: 'pending' });
});

test('what lives on stays, with no more history than its last change if it has no end', async () => {
  const runtime = await openRuntime();
  const { hr } = runtime;
  await furnish(runtime);
  const done = await hr.actors(kettleMachine).get('done');
  await done.send({ type: 'unplug' });
  expect(await pruneLater(runtime)).toEqual({ prompt: 3, job: 1, kettle: 1 });
  expect((await hr.snapshots.list()).map(({ kind }) => kind)).toEqual([
    'grant',
    'task',
    'task',
    'kettle',
    'conch',
  ]);
  for (const kind of ['conch', 'kettle']) expect(await history(hr, { kind })).toHaveLength(1);
  expect(await history(hr, { kind: 'task' })).toHaveLength(4);

  expect(done.getSnapshot().status).toBe('done');
  await expect(done.send({ type: 'switchOn' })).rejects.toThrow(/prune/);
  await hr.grants.revoke((await hr.grants.list())[0].id);
  expect(await pruneLater(runtime)).toEqual({ grant: 1 });
});

test('readers of the journal cope when its end has gone, and its numbers go on', async () => {
  const runtime = await openRuntime();
  const { hr, session } = runtime;
  await finishedCall(runtime, 1);
  await pruneLater(runtime);
  expect(await history(hr)).toEqual([]);
  const next = eventWith(hr, {}, 2);
  await session.raise({ title: 'Go?' });
  expect((await next).seq).toBe(5);
});

test("a task's ancestors, prompts, jobs and logs stay as long as it does", async () => {
  const runtime = await openRuntime();
  const { hr, home } = runtime;
  const board = hr.board();
  const { session } = await board.add({ key: 'grandparent', title: 'Grandparent' });
  await finishedCall({ hr, session: hr.session(session) }, 1);
  await board.work({ command: ['true'], onExit: 'complete', drain: true });
  const logs = join(home, 'logs', (await board.get('grandparent')).attempts[0].job);
  await finishTask(board, { key: 'parent', after: 'grandparent' });
  await board.add({ key: 'child', title: 'Child', after: 'parent' });
  expect([await pruneLater(runtime), existsSync(logs)]).toEqual([{}, true]);

  await board.cancel('child');
  const all = { task: 3, prompt: 1, job: 1 };
  expect([(await hr.prune({ olderThan: 0, dryRun: true })).actors, existsSync(logs)]).toEqual([all, true]);
  expect([await pruneLater(runtime), existsSync(logs)]).toEqual([all, false]);
});

test('a parent whose cancelled child has gone finishes with no warning', async () => {
  const { hr, warnings } = await openRuntime();
  const board = hr.board();
  await board.add({ key: 'parent', title: 'Parent' });
  await board.add({ key: 'child', title: 'Child', after: 'parent' });
  await board.cancel('child');
  expect(await hr.prune({ olderThan: 0 })).toMatchObject({ actors: { task: 1 } });
  await (await board.claim({ worker: 'w' })).attempt.complete();
  expect([(await board.get('parent')).state, warnings]).toEqual(['done', []]);
});

test('a task stays while its workspace is there', async () => {
  const runtime = await openRuntime();
  const board = runtime.hr.board();
  await finishTask(board, { key: 'it', workspace: 'scratch' });
  mkdirSync(join(runtime.home, 'workspaces', (await board.get('it')).id), { recursive: true });
  expect(await pruneLater(runtime)).toEqual({});
  await board.archive('it');
  expect(await pruneLater(runtime)).toEqual({ task: 1 });
});

test('a parent that gains a child just before the lock is taken stays', async () => {
  const runtime = await openRuntime();
  const board = runtime.hr.board();
  await finishTask(board, { key: 'parent' });
  vi.spyOn(Pruning.prototype, 'isOld').mockImplementationOnce(async () => {
    await board.add({ key: 'child', title: 'Child', after: 'parent' });
    return true;
  });
  expect(await pruneLater(runtime)).toEqual({});
  expect(await keysOf(board)).toEqual(['parent', 'child']);
});

test("a loop's extensions stay while its session is in use", async () => {
  const runtime = await openRuntime();
  const { hr, session, clock } = runtime;
  const loop = { key: 'loop', iteration: 5, limit: 5 };
  await session.checkLimit({ ...loop, onOpen: ({ id }) => hr.prompts.approve(id) });
  await clock.advance(8 * DAY);
  await finishedCall(runtime, 1);
  expect((await hr.prune({ olderThan })).actors).toEqual({});
  expect(await pruneLater(runtime)).toEqual({ prompt: 2 });
});

test('a notification goes only with its item, so nothing is announced twice', async () => {
  const runtime = await openRuntime();
  const { hr, session } = runtime;
  const { id } = await session.raise({ title: 'Go?', expiresIn: '30d' });
  await hr.notify({ handler() {} }).stop();
  expect(await pruneLater(runtime)).toEqual({});
  await hr.prompts.deny(id);
  expect(await pruneLater(runtime)).toEqual({ prompt: 1, notification: 1 });
});

test('the job that the next run would resume from stays', async () => {
  const runtime = await openRuntime();
  const pool = runtime.hr.jobs();
  for (const page of [1, 2])
    await (await pool.start({ id: 'sync', handler: (job) => job.saveResume({ page }) })).result();
  expect(await pruneLater(runtime)).toEqual({ job: 1 });
  expect(await pool.resumeRecord('sync')).toEqual({ page: 2 });
});

test('a job that is pruned as its result is read does not pass for one with no value', async () => {
  const { hr } = await openRuntime();
  const job = await hr.jobs().start({ handler: () => 7 });
  expect(await job.result()).toMatchObject({ value: 7 });
  vi.spyOn(ActorReader.prototype, 'payload').mockImplementationOnce(async function (...args) {
    await hr.prune({ olderThan: 0 });
    return this.payload(...args);
  });
  await expect(job.result()).rejects.toThrow(/prune/);
});

test('a damaged call stays, and so does the board of a damaged task', async () => {
  const runtime = await openRuntime();
  await approvedCall(runtime, 1);
  await finishTask(runtime.hr.board(), { key: 'parent' });
  await runtime.hr.board().add({ title: 'Child', after: 'parent' });
  tamper(runtime.home, `UPDATE actors SET snapshot = '{', state = 'cancelled' WHERE state <> 'done'`);
  expect(await pruneLater(runtime)).toEqual({});
});
