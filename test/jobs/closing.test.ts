import { describe, expect, it } from 'vitest';
import { openFaultyRuntime, journals } from '../support/faulty-runtime.js';
import { deferred, openRuntime } from '../support/runtime.js';
import { heldHandler, reaches, untilAborted } from './support.js';

const closed = { code: 'closed' };
const interrupted = { status: 'cancelled', cause: 'interrupted' };
const latest = async ({ hr }, id) => (await hr.jobs().get(id)).result({ wait: 0 });

describe('close(), with jobs to stop', () => {
  it('refuses other calls and rejects waiters while a job is still ending', async () => {
    const { hr, session, another } = await openRuntime();
    const slow = heldHandler();
    await hr.jobs().start({ id: 'slow', handler: slow.handler });
    await slow.started;
    const decision = (await session.raise({ title: 'Deploy?' })).decision().catch((error) => error);

    const closing = hr.close();
    await expect(hr.board().add({ title: 'Too late' })).rejects.toMatchObject(closed);
    expect(await decision).toMatchObject(closed);
    slow.finish();
    await closing;
    expect(await latest(await another(), 'slow')).toMatchObject(interrupted);
  });

  it('leaves pending the prompt that a job waits on', async () => {
    const { hr, session, another } = await openRuntime();
    const opened = deferred();
    const handler = () => session.ask({ title: 'Deploy?', onOpen: opened.resolve });
    await hr.jobs().start({ id: 'asker', handler });
    await opened.promise;
    await hr.close();
    const later = await another();
    expect(await later.hr.prompts.list({ state: 'pending' })).toHaveLength(1);
    expect(await latest(later, 'asker')).toMatchObject(interrupted);
  });

  it('keeps the resume record that a job saves as it stops', async () => {
    const { hr, another } = await openRuntime();
    const handler = (context) => untilAborted(context).then(() => context.saveResume({ step: 3 }));
    await reaches(hr, await hr.jobs().start({ id: 'chat', handler }), { to: 'running' });
    await hr.close();
    expect(await (await another()).hr.jobs().resumeRecord('chat')).toEqual({ step: 3 });
  });

  it('frees the id of a job whose start was being committed', async () => {
    const { hr, home, world } = await openFaultyRuntime();
    const closing = deferred();
    world.beforeCommit = (changes) => journals(changes, 'admit') && closing.resolve(hr.close());
    const held = heldHandler();
    await hr.jobs().start({ id: 'late', handler: held.handler });
    await closing.promise;
    const later = await openFaultyRuntime({ home });
    later.world.probe = () => 'alive';
    expect(await latest(later, 'late')).toMatchObject(interrupted);
    expect(held.hasStarted).toBe(false);
  });
});
