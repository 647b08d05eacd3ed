import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { MINUTE, openConch } from './support.js';

const question = { title: 'Deploy?', conch: 'default' };

function damage(home, kind) {
  const database = new Database(join(home, 'handraise.db'));
  database.prepare("UPDATE actors SET snapshot = '{' WHERE kind = ?").run(kind);
  database.close();
}

test('a request for a damaged conch fails, and leaves no prompt that nobody would see', async () => {
  const { hr, home, session, take } = await openConch();
  await (await take('a')).release();
  damage(home, 'conch');
  await expect(session.raise(question)).rejects.toMatchObject({ code: 'actor_damaged' });
  expect(await hr.prompts.list()).toEqual([]);
});

test('an open prompt can be answered though its conch is damaged', async () => {
  const { hr, home, session } = await openConch();
  const { id } = await session.raise(question);
  damage(home, 'conch');
  expect(await hr.prompts.approve(id)).toEqual({ status: 'recorded' });
});

test('a damaged prompt keeps the floor no longer than its deadline', async () => {
  const { home, session, clock, summary } = await openConch();
  await session.raise({ ...question, expiresIn: '1m' });
  damage(home, 'prompt');
  expect(await summary()).toBe('awaitingHuman agent');
  await clock.advance(MINUTE + 1);
  expect(await summary()).toBe('idle');
});
