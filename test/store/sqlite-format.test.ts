import { copyFileSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { migrations } from '../../src/adapters/store/sqlite/schema.js';
import { actor, append, commit } from './rows.js';
import { openStore, scratchPath, withSqlite } from './sqlite-fixture.js';

const addNotes = (db) => db.exec('CREATE TABLE notes AS SELECT id FROM actors');
const nextRelease = { migrations: [...migrations, addNotes] };
const formatOf = (path) => withSqlite(path, (db) => db.pragma('user_version', { simple: true }));

async function storeWithOneActor(path = scratchPath(), options = {}) {
  const store = await openStore(path, options);
  await commit(store, { actors: [actor(1)] });
  await store.close();
  return { path, id: store.id };
}

describe('migrations', () => {
  test('a new store is marked as ours, in format 2', async () => {
    const { path } = await storeWithOneActor();
    expect(readFileSync(path).toString('latin1', 68, 72)).toBe('hand');
    expect(formatOf(path)).toBe(2);
  });

  test('an older store is migrated once, however many open it, and keeps its id and rows', async () => {
    const { path, id } = await storeWithOneActor();
    const step = vi.fn(addNotes);
    const stores = await Promise.all(
      [1, 2, 3].map(() => openStore(path, { migrations: [...migrations, step] })),
    );
    expect(step).toHaveBeenCalledOnce();
    expect(stores.map((store) => store.id)).toEqual([id, id, id]);
    expect(await stores[0].getActor('prompt', 'actor-1')).toEqual(actor(1));
    expect(withSqlite(path, (db) => db.prepare('SELECT id FROM notes').all())).toEqual([{ id: 'actor-1' }]);
    expect(formatOf(path)).toBe(3);
  });

  test('a migration that fails leaves the store as it was', async () => {
    const { path } = await storeWithOneActor();
    const broken = (db) => db.exec('DELETE FROM actors; DROP TABLE missing');
    await expect(openStore(path, { migrations: [...migrations, addNotes, broken] })).rejects.toMatchObject({
      code: 'store_failed',
      message: expect.stringContaining('no such table: missing'),
    });
    expect(formatOf(path)).toBe(2);
    expect(await (await openStore(path, nextRelease)).getActor('prompt', 'actor-1')).toEqual(actor(1));
  });

  test('a process stops writing once a newer release has migrated the store under it', async () => {
    const path = scratchPath();
    const older = await openStore(path);
    const newer = await openStore(path, nextRelease);
    await expect(older.begin()).rejects.toMatchObject({ code: 'store_too_new' });
    expect(await append(newer)).toBe(1);
  });

  test('a backup made with VACUUM INTO opens as the same store', async () => {
    const { path, id } = await storeWithOneActor();
    const backup = scratchPath();
    withSqlite(path, (db) => db.prepare('VACUUM INTO ?').run(backup));
    const store = await openStore(backup);
    expect(store.id).toBe(id);
    expect(await store.getActor('prompt', 'actor-1')).toEqual(actor(1));
  });
});

describe('refusals', () => {
  const sql = (text) => (path) => withSqlite(path, (db) => void db.exec(text));
  const bytes = (content) => (path) => writeFileSync(path, content);

  test.each([
    ['a newer format', (path) => storeWithOneActor(path, nextRelease), 'store_too_new', /format 3.*up to 2/],
    ["another program's tables", sql('CREATE TABLE t (a)'), 'store_foreign', /another program/],
    [
      'the same in WAL mode',
      sql('PRAGMA journal_mode = WAL; CREATE TABLE t (a)'),
      'store_foreign',
      /another/,
    ],
    ["another program's mark", sql('PRAGMA application_id = 7'), 'store_foreign', /another program/],
    ["another program's version", sql('PRAGMA user_version = 1'), 'store_foreign', /another program/],
    ['long text', bytes('Dear diary\n'.repeat(1000)), 'store_foreign', /other kind of file/],
    ['short text', bytes('{}\n'), 'store_foreign', /other kind of file/],
    ['a single byte', bytes('\n'), 'store_foreign', /other kind of file/],
  ])('a file with %s is refused and left untouched', async (_, make, code, reason) => {
    const path = scratchPath();
    await make(path);
    const look = () => [
      readFileSync(path).toString('base64'),
      statSync(path).mode,
      readdirSync(dirname(path)),
    ];
    const before = look();
    const error = await openStore(path).catch((error) => error);
    expect(error).toMatchObject({ code, message: expect.stringMatching(reason) });
    expect(error.message).toContain(path);
    expect(look()).toEqual(before);
  });

  test.each([
    ['store_too_new', 'PRAGMA user_version = 3'],
    ['store_foreign', 'PRAGMA application_id = 7'],
  ])('%s leaves alone even the log that a crash left behind', async (code, change) => {
    const { path: original } = await storeWithOneActor();
    const path = scratchPath();
    withSqlite(original, (db) => {
      db.exec(change);
      for (const suffix of ['', '-wal']) copyFileSync(original + suffix, path + suffix);
    });
    const look = () => ['', '-wal'].map((suffix) => readFileSync(path + suffix).toString('base64'));
    const before = look();
    await expect(openStore(path)).rejects.toMatchObject({ code });
    expect(look()).toEqual(before);
  });
});
