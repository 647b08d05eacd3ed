import { expect, test } from 'vitest';
import { openRuntime } from './support/runtime.js';

const namesOf = (list) => list.map(({ name }) => name);

test('boards and conches are listed by name once they have been used, from any process', async () => {
  const { hr, another } = await openRuntime();
  expect([await hr.boards(), await hr.conches()]).toEqual([[], []]);

  for (const name of ['web', 'board:api', 'web']) {
    await hr.board(name).add({ title: 'Build' });
    await hr.conch(name).withTurn('agent', () => {});
  }
  await hr.conch('unused').status();

  const other = (await another()).hr;
  expect(namesOf(await other.boards())).toEqual(['board:api', 'web']);
  expect(namesOf(await other.conches())).toEqual(['board:api', 'web']);
});

test("the inbox's limit lets no flood of prompts hide a task", async () => {
  const { hr, session } = await openRuntime();
  for (const title of ['one', 'two', 'three']) await session.raise({ title });
  for (const title of ['a', 'b', 'c'])
    await hr.board().block((await hr.board().add({ title })).id, { reason: 'Why?' });

  expect((await hr.inbox({ limit: 2 })).map(({ title }) => title)).toEqual(['one', 'two', 'a', 'b']);
  await expect(hr.inbox({ limit: -1 })).rejects.toMatchObject({ code: 'invalid_argument' });
});
