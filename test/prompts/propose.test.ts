import { expect, test, vi } from 'vitest';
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
