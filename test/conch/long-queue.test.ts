import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { openSqliteStore } from '../../src/adapters/store/sqlite/sqlite-store.js';
import { exportOf, importText } from '../data/support.js';
import { openFaultyRuntime } from '../support/faulty-runtime.js';
import { openConch, withConch } from './support.js';

const names = (count) => Array.from({ length: count }, (_, index) => `agent-${index}`);
const sessionsIn = async (conch) => (await conch.status()).queue.map(({ session }) => session);

/** A holder, and that many tickets behind it. */
async function crowded(runtime, count) {
  const turn = await runtime.take('holder');
  const places = await Promise.all(names(count).map((name) => runtime.conch.enqueue(name)));
  return { ...runtime, turn, tickets: places.map(({ ticket }) => ticket) };
}

test('a turn writes about as much with 999 waiters as with 100', async () => {
  async function charactersWritten(waiters) {
    const { conch, world, turn, tickets, take } = await crowded(
      withConch(await openFaultyRuntime()),
      waiters,
    );
    let characters = 0;
    world.afterCommit = ({ actors, payloads }) => (characters += JSON.stringify([actors, payloads]).length);
    await turn.release();
    for (const [index, name] of names(32).entries()) {
      await (await take(name, { ticket: tickets[index] })).release();
      await conch.enqueue(name);
    }
    return characters;
  }
  expect((await charactersWritten(999)) / (await charactersWritten(100))).toBeLessThan(2);
});

test('callers in one process are served in order, but for those that give up or are given the turn', async () => {
  const { conch, take, line } = await openConch({ store: ':memory:' });
  const turn = await take('holder');
  const spoken = [];
  const quitting = new AbortController();
  const quits = (index) => index % 7 === 3;
  const turns = names(100).map((name, index) =>
    conch.withTurn(name, () => spoken.push(name), { signal: quits(index) ? quitting.signal : undefined }),
  );
  await line('last');
  quitting.abort();
  await Promise.all(turns.filter((_, index) => quits(index)));
  await conch.give('agent-50');
  await turn.release();
  await Promise.all(turns);
  expect(spoken).toEqual([...new Set(['agent-50', ...names(100).filter((_, index) => !quits(index))])]);
});

test('a ticket that is given up from deep in the queue is stale to everyone who waits on it', async () => {
  const { conch, tickets, line, another } = await crowded(await openConch(), 60);
  const waits = [30, 30, 31].map((index) => conch.acquire(`agent-${index}`, { ticket: tickets[index] }));
  await line('last');
  const { hr } = await another();
  await hr.conch().leave(tickets[30]);
  await hr.conch().give(tickets[31]);
  await hr.conch().bump();
  expect((await Promise.all(waits)).map(({ status }) => status)).toEqual(['stale', 'stale', 'acquired']);
});

test('a waiter takes the floor at once from a dead holder and the dead ahead of it', async () => {
  const doomed = withConch(await openFaultyRuntime());
  await doomed.take('holder');
  for (const name of names(3)) await doomed.line(name);
  const { world, take, conch } = withConch(await openFaultyRuntime(doomed));
  world.probe = ({ pid }) => (pid === world.pid ? 'alive' : 'gone');
  await take('survivor');
  expect(await sessionsIn(conch)).toEqual([]);
});

test('a long queue is whole after a prune, in another process and in another store', async () => {
  const { hr, clock, another } = await crowded(await openConch(), 60);
  await hr.prune({ olderThan: 0 });
  expect(await sessionsIn((await another()).hr.conch())).toEqual(names(60));
  const target = await openConch({ clock });
  await importText(target.hr, await exportOf(hr));
  // The holder stays with the old store, so the first waiter has been granted the conch.
  expect(await sessionsIn(target.conch)).toEqual(names(60).slice(1));
});

test('a reader gets a whole queue though it changes in the middle of the read', async () => {
  const { conch, home, clock, tickets } = await crowded(await openConch(), 60);
  const real = await openSqliteStore(join(home, 'handraise.db'));
  let leaving;
  async function getPayload(...names) {
    await (leaving ??= conch.leave(tickets[20]));
    return real.getPayload(...names);
  }
  const { hr } = await openFaultyRuntime({ home, clock, store: { ...real, getPayload } });
  expect(await sessionsIn(hr.conch())).toEqual(names(60).toSpliced(20, 1));
});

test('a damaged part of the queue is reported, and no waiter is passed over', async () => {
  const { home, another } = await crowded(await openConch(), 60);
  const database = new Database(join(home, 'handraise.db'));
  database.exec("UPDATE payloads SET text = '[]' WHERE name = 'queue.1'");
  database.close();
  await expect((await another()).hr.conch().status()).rejects.toMatchObject({
    code: 'actor_damaged',
    message: expect.stringContaining('queue.1'),
  });
});
