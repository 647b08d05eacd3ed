import { existsSync, readdirSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Connection } from '../../src/adapters/store/sqlite/connection.js';
import { migrations } from '../../src/adapters/store/sqlite/schema.js';
import { openSqliteStore } from '../../src/adapters/store/sqlite/sqlite-store.js';
import { sharedStoreContract, storeContract } from './contract.js';
import { append, changes, commit, entry } from './rows.js';
import { openStore, scratchPath, withSqlite } from './sqlite-fixture.js';

const nextRing = (store) => new Promise((resolve) => store.listen(resolve));

describe('in a file', () => {
  function createStore() {
    const path = scratchPath();
    return (options) => openSqliteStore(path, options);
  }
  storeContract(createStore);
  sharedStoreContract(createStore);
});

describe('in memory', () => {
  storeContract(() => (options) => openSqliteStore(':memory:', options));
});

describe('files', () => {
  test('every commit is synced to a write-ahead log, and SQLite itself never waits', async () => {
    const spy = vi.fn();
    await openStore(scratchPath(), { migrations: [...migrations, spy] });
    const setting = (name) => spy.mock.calls[0][0].pragma(name, { simple: true });
    expect(['journal_mode', 'synchronous', 'fullfsync', 'busy_timeout'].map(setting)).toEqual([
      'wal',
      2,
      1,
      0,
    ]);
  });

  test.each([
    ['is new', () => {}],
    ['was an empty file that all could read', (path) => writeFileSync(path, '', { mode: 0o644 })],
  ])('a store that %s is private to its user, side files and all', async (_, prepare) => {
    const path = scratchPath();
    prepare(path);
    const [holder, waiter] = [await openStore(path), await openStore(path)];
    await append(holder);
    const held = await holder.begin();
    const waiting = waiter.begin();
    const folder = dirname(path);
    const modes = readdirSync(folder, { recursive: true }).map((name) => [
      name.replace(/\d+-\d+$/, 'TICKET'),
      (statSync(join(folder, name)).mode & 0o777).toString(8),
    ]);
    expect(Object.fromEntries(modes)).toEqual({
      'store.db': '600',
      'store.db-wal': '600',
      'store.db-pair': '600',
      'store.db-shm': '600',
      'store.db-bell': '600',
      'store.db-queue': '700',
      'store.db-queue/TICKET': '600',
    });
    await held.rollback();
    await waiting;
  });

  test('a symlink leads to the same store, bell and queue, even before the store exists', async () => {
    const [path, link] = [scratchPath(), scratchPath()];
    symlinkSync(path, link);
    const [linked, direct] = [await openStore(link), await openStore(path)];
    const held = await direct.begin();
    const ring = nextRing(direct);
    const appended = append(linked);
    expect(readdirSync(`${path}-queue`)).toHaveLength(1);
    await held.rollback();
    await Promise.all([appended, ring]);
    expect(linked.id).toBe(direct.id);
    expect(statSync(path).mode & 0o777).toBe(0o600);
    expect(readdirSync(dirname(link))).toEqual(['store.db']);
  });

  test('the number of a deleted journal entry is not given out again', async () => {
    const path = scratchPath();
    const store = await openStore(path);
    await commit(store, { journal: [entry(1), entry(2), entry(3)] });
    withSqlite(path, (db) => db.exec('DELETE FROM journal'));
    expect(await append(store)).toBe(4);
  });
});

describe('a busy file', () => {
  /** Locks readers out too, as recovery and the last connection's checkpoint do. */
  function lockOut(path) {
    const db = new Sqlite(path);
    onTestFinished(() => db.close());
    return db.exec('PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE');
  }

  test('opening waits until the file is free, or ends in store_busy', async () => {
    const path = scratchPath();
    const first = await openStore(path);
    await first.close();
    const other = lockOut(path);
    const patient = openStore(path);
    await expect(openStore(path, { busyTimeoutMs: 20 })).rejects.toMatchObject({
      code: 'store_busy',
      message: expect.stringContaining(`${path} stayed locked for 0.02 s`),
    });
    other.close();
    expect((await patient).id).toBe(first.id);
  });

  test('a read is tried at once, and again until the file is free', async () => {
    const path = scratchPath();
    const other = lockOut(path).exec('PRAGMA user_version = 7; COMMIT');
    const connection = new Connection(path, { busyTimeoutMs: 30_000 });
    onTestFinished(() => connection.close());
    const read = vi.fn(() => connection.db.pragma('user_version', { simple: true }));
    const result = connection.retryWhileBusy(read);
    expect(read.mock.results).toMatchObject([{ type: 'throw', value: { code: 'SQLITE_BUSY' } }]);
    other.close();
    expect(await result).toBe(7);
  });
});

describe('the queue', () => {
  test('writers are served in order of arrival, and leave no place', async () => {
    const path = scratchPath();
    const stores = await Promise.all([0, 1, 2, 3, 4].map(() => openStore(path)));
    const held = await (await openStore(path)).begin();
    const seqs = Promise.all(stores.map((store) => append(store)));
    await held.rollback();
    expect(await seqs).toEqual([1, 2, 3, 4, 5]);
    expect(readdirSync(`${path}-queue`)).toEqual([]);
  });

  test('a waiter whose place was removed puts it back in its old place', async () => {
    const path = scratchPath();
    const held = await (await openStore(path)).begin();
    const appended = append(await openStore(path));
    const place = join(`${path}-queue`, readdirSync(`${path}-queue`)[0]);
    rmSync(place);
    await expect.poll(() => existsSync(place), { timeout: 30_000 }).toBe(true);
    await held.rollback();
    expect(await appended).toBe(1);
  });

  test('writers still take turns when no place can be made', async () => {
    const path = scratchPath();
    writeFileSync(`${path}-queue`, '');
    const held = await (await openStore(path)).begin();
    const appended = append(await openStore(path));
    await held.rollback();
    expect(await appended).toBe(1);
  });
});

describe('the bell', () => {
  test('a connection is not woken by its own commit', async () => {
    const path = scratchPath();
    const [writer, reader] = [await openStore(path), await openStore(path)];
    await append(writer);
    const echo = vi.fn();
    const heard = nextRing(writer);
    await append(reader);
    await heard;
    writer.listen(echo);
    const ring = nextRing(reader);
    await append(writer);
    await ring;
    expect(echo).not.toHaveBeenCalled();
  });

  test('a bell that was deleted works again for the next listener', async () => {
    const path = scratchPath();
    const [writer, reader] = [await openStore(path), await openStore(path)];
    reader.listen(() => {})();
    rmSync(`${path}-bell`);
    const onRing = vi.fn();
    const listenAndCommit = async () => {
      reader.listen(onRing);
      await append(writer);
      return onRing.mock.calls.length;
    };
    await expect.poll(listenAndCommit, { timeout: 30_000 }).toBeGreaterThan(0);
  });

  test('a bell that cannot be made fails neither a listener nor a commit', async () => {
    const path = scratchPath();
    symlinkSync(join(dirname(path), 'missing', 'bell'), `${path}-bell`);
    const store = await openStore(path);
    store.listen(() => {});
    expect(await append(store)).toBe(1);
  });
});

test('a listener that was in line for the lock hears of what was committed ahead of it', async () => {
  const path = scratchPath();
  const [holder, waiter] = [await openStore(path), await openStore(path)];
  const held = await holder.begin();
  const rang = nextRing(waiter);
  const inLine = waiter.begin();
  await held.commit(changes({ journal: [entry(1)] }));
  await (await inLine).rollback();
  await rang;
  const rangAgain = nextRing(waiter);
  expect(await append(holder)).toBe(2);
  await rangAgain;
});
