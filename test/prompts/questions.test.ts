import { describe, expect, test } from 'vitest';
import { opened, openRuntime } from '../support/runtime.js';

describe('a question', () => {
  test('ends with one of its choices, and takes nothing else', async () => {
    const { hr, session } = await openRuntime();
    const request = { title: 'Which region?', choices: ['eu', 'us'], key: 'region' };
    const { id, outcome } = await opened((onOpen) => session.question({ ...request, onOpen }));
    expect(await hr.prompts.reply(id, 'asia')).toEqual({
      status: 'invalid',
      reason: 'The reply must be one of: eu, us.',
    });
    expect((await hr.prompts.approve(id)).status).toBe('invalid');
    expect((await hr.prompts.reply(id, 7)).status).toBe('invalid');
    await hr.prompts.reply(id, 'eu', { by: 'ann' });
    expect(await outcome).toEqual({ id, status: 'answered', answer: 'eu', by: 'ann', replayed: false });
    expect(await session.question(request)).toMatchObject({ answer: 'eu', replayed: true });
  });

  test('does not inherit an answer that was given to other choices', async () => {
    const { hr, session } = await openRuntime();
    await session.question({
      title: 'Which?',
      choices: ['a', 'b'],
      key: 1,
      onOpen: ({ id }) => hr.prompts.reply(id, 'a'),
    });
    expect((await session.question({ title: 'Which?', choices: ['b', 'c'], key: 1, wait: 0 })).status).toBe(
      'pending',
    );
  });

  test('keeps free text exactly, and is never answered by a rule', async () => {
    const { hr, session } = await openRuntime({ config: { rules: [{ allow: '*' }] } });
    const text = ' two\r\nlines \0 \ud800 🐚';
    expect(
      await session.question({ title: 'Name?', onOpen: ({ id }) => hr.prompts.reply(id, text) }),
    ).toMatchObject({ answer: text });
  });
});

describe('an iteration limit', () => {
  const loop = { key: 'main', limit: 3 };

  test('asks nothing below the limit', async () => {
    const { hr, session } = await openRuntime();
    expect(await session.checkLimit({ ...loop, iteration: 2 })).toEqual({ status: 'approved', limit: 3 });
    expect(await hr.prompts.list()).toEqual([]);
  });

  test('grows by ten with each approval, and holds across a restart', async () => {
    const { hr, session, another } = await openRuntime();
    const onOpen = ({ id }) => hr.prompts.approve(id);
    expect(await session.checkLimit({ ...loop, iteration: 3, onOpen })).toEqual({
      status: 'approved',
      limit: 13,
    });
    await hr.close();
    const restarted = (await another()).session;
    expect(await restarted.checkLimit({ ...loop, iteration: 12 })).toEqual({ status: 'approved', limit: 13 });
    expect(await restarted.checkLimit({ ...loop, iteration: 13, wait: 0 })).toMatchObject({
      status: 'pending',
      limit: 13,
    });
  });

  test('grows by what the human says, if that is a count', async () => {
    const { hr, session } = await openRuntime();
    const { id, outcome } = await opened((onOpen) => session.checkLimit({ ...loop, iteration: 3, onOpen }));
    expect((await hr.prompts.approve(id, { input: { extendBy: 0 } })).status).toBe('invalid');
    await hr.prompts.approve(id, { input: { extendBy: 50 } });
    expect(await outcome).toEqual({ status: 'approved', limit: 53 });
  });

  test('stops the loop on a denial', async () => {
    const { hr, session } = await openRuntime();
    const onOpen = ({ id }) => hr.prompts.deny(id, { reason: 'Enough.' });
    expect(await session.checkLimit({ ...loop, iteration: 3, onOpen })).toMatchObject({
      status: 'denied',
      reason: 'Enough.',
      limit: 3,
    });
  });
});
