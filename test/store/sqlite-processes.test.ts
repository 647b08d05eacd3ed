import { existsSync, mkdirSync, readdirSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { append } from './rows.js';
import { openStore, scratchPath, startClient, withSqlite } from './sqlite-fixture.js';

const eightClients = (path) => Promise.all(Array.from({ length: 8 }, () => startClient(path)));
const callAll = (clients, ...command) => Promise.all(clients.map((client) => client.call(...command)));
const places = (path) => (existsSync(`${path}-queue`) ? readdirSync(`${path}-queue`) : []);

async function openClient(path) {
  const client = await startClient(path);
  await client.call('open');
  return client;
}

test('eight processes that create a store at once all get the same one', async () => {
  const path = scratchPath();
  const replies = await callAll(await eightClients(path), 'open');
  expect(replies).toEqual(Array(8).fill({ value: (await openStore(path)).id }));
});

test('eight processes that keep opening and closing a store never trip each other up', async () => {
  const path = scratchPath();
  const visit = async (client) => {
    const replies = [];
    for (let round = 0; round < 10; round++) {
      for (const command of ['open', 'head', 'append', 'close']) replies.push(await client.call(command));
    }
    return replies;
  };
  const replies = await Promise.all((await eightClients(path)).map(visit));
  expect(replies.flat().filter((reply) => reply.code)).toEqual([]);
  expect(await (await openStore(path)).journalHead()).toBe(80);
});

test('eight writers lose nothing, and none starves', async () => {
  const path = scratchPath();
  const clients = await eightClients(path);
  await callAll(clients, 'open');
  const replies = await Promise.all(clients.map((client, n) => client.call('compete', `writer-${n}`, 640)));
  const journal = await (await openStore(path)).readJournal(0, 1000);
  expect(journal).toHaveLength(640);
  for (const [n, { value: acknowledged }] of replies.entries()) {
    expect(journal.filter(({ by }) => by === `writer-${n}`).map(({ seq }) => seq)).toEqual(acknowledged);
    // A turn is at most four commits, so a fair wait is at most 28. The rest allows for a stall.
    const waits = [...acknowledged, 641].map((seq, index) => seq - (acknowledged[index - 1] ?? 0) - 1);
    expect(Math.max(...waits)).toBeLessThan(60);
  }
});

test('acknowledged commits survive kill -9, and no commit survives in part', async () => {
  const path = scratchPath();
  for (const commits of [1, 7, 150]) {
    const writer = await openClient(path);
    let acknowledged = await writer.call('stream');
    for (let count = 1; count < commits; count++) acknowledged = await writer.next();
    await writer.kill();

    const store = await openStore(path);
    const head = await store.journalHead();
    expect(head).toBeGreaterThanOrEqual(acknowledged.value);
    expect(head % 10).toBe(0);
    expect(await store.readJournal(0, head)).toHaveLength(head);
    await store.close();
  }
  expect(withSqlite(path, (db) => db.pragma('integrity_check', { simple: true }))).toBe('ok');
});

test('a holder that is killed halfway through a commit leaves no row and blocks nobody', async () => {
  const path = scratchPath();
  const [store, holder] = [await openStore(path), await openClient(path)];
  expect(await holder.call('stall')).toEqual({ stalled: true });
  expect(statSync(`${path}-wal`).size).toBeGreaterThan(1e6);
  expect(await store.journalHead()).toBe(0);
  const appended = append(store);
  await holder.kill();
  expect(await appended).toBe(1);
});

test.each(['SIGKILL', 'SIGSTOP'])('the place of a waiter that got %s blocks nobody', async (signal) => {
  const path = scratchPath();
  const [store, waiter] = [await openStore(path), await openClient(path)];
  const held = await store.begin();
  waiter.send(['begin']);
  await expect.poll(() => places(path), { timeout: 30_000 }).toHaveLength(1);
  waiter.child.kill(signal);
  const appended = append(await openStore(path));
  await expect
    .poll(() => places(path), { timeout: 30_000 })
    .toEqual([expect.stringMatching(`-${process.pid}$`)]);
  await held.rollback();
  expect(await appended).toBe(1);
});

test('a dead place from before the clock stepped back blocks nobody', async () => {
  const path = scratchPath();
  const place = join(`${path}-queue`, `${'0'.repeat(20)}-1`);
  const tomorrow = new Date(Date.now() + 86_400_000);
  mkdirSync(`${path}-queue`);
  writeFileSync(place, '');
  utimesSync(place, tomorrow, tomorrow);
  expect(await append(await openStore(path))).toBe(1);
  expect(places(path)).toEqual([]);
});

test('a commit rings in another process', async () => {
  const path = scratchPath();
  const listener = await openClient(path);
  await listener.call('listen');
  await append(await openStore(path));
  expect(await listener.next()).toEqual({ rang: true });
});

test('a process that listens, and never closes the store, still exits by itself', async () => {
  const listener = await openClient(scratchPath());
  await listener.call('append');
  await listener.call('listen');
  listener.child.stdin.end();
  expect(await listener.exited).toEqual({ code: 0, signal: null });
});
