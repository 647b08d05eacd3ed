import { describe, expect, test, vi } from 'vitest';
import { openRuntime } from '../support/runtime.js';

const request = { tool: 'refund', input: { order: 17 }, key: 1 };

test('a proposed call is announced, and the guard that follows joins its prompt', async () => {
  const { hr, session } = await openRuntime();
  const onOpen = vi.fn();
  const { id, status } = await session.propose({ ...request, onOpen });
  expect(status).toBe('pending');
  expect(onOpen).toHaveBeenCalledOnce();

  await hr.prompts.approve(id);
  expect(await session.propose(request)).toEqual({ id, status: 'decided' });
  expect(await session.guard(request, () => 'done')).toMatchObject({ id, value: 'done' });
});

test('a call that a rule allows is decided, and stays unclaimed', async () => {
  const { hr, session } = await openRuntime({ config: { rules: [{ allow: 'refund' }] } });
  const { id, status } = await session.propose(request);
  expect([status, (await hr.prompts.get(id)).state]).toEqual(['decided', 'approved']);
});

test('a call with no key cannot be proposed', async () => {
  const { hr, session } = await openRuntime();
  await expect(session.propose({ ...request, key: null })).rejects.toThrow('must not be null');
  expect(await hr.prompts.list()).toEqual([]);
});

describe('a request with alwaysAsk', () => {
  const allowed = { config: { rules: [{ allow: 'refund' }] } };
  const insisting = { ...request, alwaysAsk: true, wait: 0 };

  test('asks a human, though a rule approved the same call when it was proposed', async () => {
    const { hr, session } = await openRuntime(allowed);
    const run = vi.fn();
    const proposed = await session.propose(request);
    const { id, status } = await session.guard(insisting, run);
    expect([status, (await hr.prompts.get(proposed.id)).state]).toEqual(['pending', 'cancelled']);
    expect(await session.guard({ ...request, wait: 0 }, run)).toMatchObject({ id, status: 'pending' });
    expect(run).not.toHaveBeenCalled();

    await hr.prompts.approve(id, { by: 'ann' });
    expect(await session.guard(insisting, run)).toMatchObject({ id, status: 'succeeded' });
  });

  test('asks a human, though a grant approved the same ask', async () => {
    const { hr, session } = await openRuntime();
    const ask = { ...request, title: 'Refund?' };
    await hr.prompts.approve((await session.raise({ ...ask, key: 0 })).id, { remember: 'always' });
    const granted = await session.ask(ask);
    expect((await session.ask({ ...ask, ...insisting })).status).toBe('pending');
    expect(await hr.prompts.get(granted.id)).toMatchObject({ state: 'approved', by: 'grant' });
  });

  test('gets the result of a call that has run by rule, and does not run it again', async () => {
    const { session } = await openRuntime(allowed);
    await session.guard(request, () => 'first');
    expect(await session.guard(insisting, () => 'second')).toMatchObject({ value: 'first', replayed: true });
  });
});
