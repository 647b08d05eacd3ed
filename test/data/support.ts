import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import Database from 'better-sqlite3';
import { expect } from 'vitest';
import { kettleMachine } from '../actors/kettle.js';
import { deferred, opened } from '../support/runtime.js';

export const DAY = 86_400_000;

export async function exportOf(hr) {
  let text = '';
  await hr.export(new Writable({ write: (chunk, _, done) => ((text += chunk), done()) }));
  return text;
}

export const importText = (hr, text) => hr.import(Readable.from([text]));

/** The lines that do not depend on the store or the time. */
export const bodyOf = (text) => text.split('\n').slice(1, -2);

export function tamper(home, sql) {
  const db = new Database(join(home, 'handraise.db'));
  expect(db.prepare(sql).run().changes).toBeGreaterThan(0);
  db.close();
}

export const payment = (key) => ({ tool: 'pay', input: { to: 'Zoë\0\u202e$$' }, key });

/** Asks for a call, and approves it. Nobody has claimed it. */
export async function approvedCall({ hr, session }, key) {
  const { id } = await session.guard({ ...payment(key), wait: 0 }, () => {});
  await hr.prompts.approve(id);
  return id;
}

export async function finishedCall(runtime, key) {
  const id = await approvedCall(runtime, key);
  await runtime.session.guard(payment(key), () => 'paid');
  return id;
}

export async function runningCall({ hr, session }, key) {
  const started = deferred();
  const run = (_, { signal }) => (
    started.resolve(),
    new Promise((end) => signal.addEventListener('abort', end))
  );
  const { id, outcome } = await opened((onOpen) => session.guard({ ...payment(key), onOpen }, run));
  outcome.catch(() => {});
  await hr.prompts.approve(id);
  await started.promise;
  return id;
}

export async function finishTask(board, request) {
  await board.add({ title: request.key, assignee: request.key, ...request });
  await (await board.claim({ worker: 'w', assignee: request.key })).attempt.complete();
}

/** Some of everything, and nothing under way. Gives the id of a pending prompt. */
export async function furnish(runtime) {
  const { hr, session } = runtime;
  await finishedCall(runtime, 'done');
  await hr.prompts.approve((await session.raise({ title: 'Read?', tool: 'read' })).id, {
    remember: 'always',
  });
  await finishTask(hr.board(), { key: 'first', body: 'Two\nlines' });
  await hr.board().add({ key: 'second', title: 'Second', after: 'first', priority: -2 });
  await (await hr.jobs().start({ id: 'job', handler: () => 7 })).result();
  await (await hr.actors(kettleMachine).get('ours', { input: { litres: 60 } })).send({ type: 'switchOn' });
  return (await session.raise({ title: 'Deploy?', key: 'deploy', conch: 'default', expiresIn: '1h' })).id;
}
