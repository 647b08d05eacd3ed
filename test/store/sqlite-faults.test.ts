import { spawnSync } from 'node:child_process';
import { chmodSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { migrations } from '../../src/adapters/store/sqlite/schema.js';
import { handOver } from '../support/privileges.js';
import { programPath } from '../support/programs.js';
import { scratchFolder } from '../support/scratch.js';
import { actor, append, commit } from './rows.js';
import { openStore, scratchPath, startClient, withSqlite } from './sqlite-fixture.js';

const fault = (code, path) => ({ code, message: expect.stringContaining(path) });

async function existingStore() {
  const path = scratchPath();
  const store = await openStore(path);
  await commit(store, { actors: [actor(1)] });
  await append(store);
  await store.close();
  return path;
}

describe('a wrong path', () => {
  test('a folder is not a store', async () => {
    const folder = scratchFolder();
    await expect(openStore(folder)).rejects.toMatchObject({
      code: 'store_foreign',
      message: `${folder} is not a handraise store: it is a folder. It is untouched. Move it away, or choose another path.`,
    });
  });

  test('a named pipe is refused rather than waited on', async () => {
    const path = scratchPath();
    spawnSync('mkfifo', [path]);
    await expect(openStore(path)).rejects.toMatchObject(fault('store_foreign', path));
  });

  test('a missing folder is named', async () => {
    const path = join(scratchFolder(), 'missing', 'store.db');
    await expect(openStore(path)).rejects.toMatchObject(fault('store_failed', path));
  });
});

describe('a full disk', () => {
  /** Runs commands in a process whose files cannot grow past `blocks` of 512 bytes. */
  function runLimited(blocks, path, commands) {
    const { stdout } = spawnSync(
      'sh',
      ['-c', `ulimit -f ${blocks} && exec "$@"`, 'sh', process.execPath, programPath('store-client'), path],
      { input: commands.map((command) => `${JSON.stringify(command)}\n`).join(''), encoding: 'utf8' },
    );
    const [, ...replies] = stdout.trim().split('\n');
    return replies.map((line) => JSON.parse(line));
  }

  test('a commit past a limit on file size fails alone, and the store carries on', async () => {
    const path = await existingStore();
    const [, ...replies] = runLimited(1024, path, [['open'], ['append', 2e6], ['head'], ['append']]);
    expect(replies).toEqual([fault('store_full', path), { value: 1 }, { value: 2 }]);
    expect(await (await openStore(path)).journalHead()).toBe(2);
  });

  test.each([0, 8, 48])(
    'a store that could not be made in %i blocks is made once there is room',
    async (blocks) => {
      const path = scratchPath();
      expect(runLimited(blocks, path, [['open']])).toEqual([fault('store_full', path)]);
      expect(await append(await openStore(path))).toBe(1);
    },
  );

  test("SQLite's own report of a full disk says what is safe and what to do", async () => {
    const limitPages = (db) => db.pragma('max_page_count = 30');
    const store = await openStore(scratchPath(), { migrations: [...migrations, limitPages] });
    await expect(append(store, { detail: 'x'.repeat(1e6) })).rejects.toMatchObject({
      code: 'store_full',
      message: expect.stringContaining('What was saved before is safe. Free some space, then try again.'),
      cause: { code: 'SQLITE_FULL' },
    });
    expect(await append(store)).toBe(1);
  });
});

describe('no permission', () => {
  async function clientWith(path, restricted, mode) {
    handOver(dirname(path));
    chmodSync(restricted, mode);
    onTestFinished(() => chmodSync(restricted, 0o700));
    const client = await startClient(path);
    await client.call('dropPrivileges');
    return client;
  }

  test.each([
    ['a new store in a read-only folder', scratchPath, dirname, 0o500],
    ['a store in a read-only folder', existingStore, dirname, 0o500],
    ['a store in a folder that is closed to the user', existingStore, dirname, 0o000],
    ['a store that is closed to the user', existingStore, (path) => path, 0o000],
  ])('%s is refused as read-only', async (_, makePath, restrict, mode) => {
    const path = await makePath();
    const client = await clientWith(path, restrict(path), mode);
    expect(await client.call('open')).toEqual(fault('store_read_only', path));
  });

  test('a read-only store can be read, and refuses a commit', async () => {
    const path = await existingStore();
    const client = await clientWith(path, path, 0o400);
    await client.call('open');
    expect(await client.call('append')).toEqual(fault('store_read_only', path));
    expect(await client.call('head')).toEqual({ value: 1 });
  });
});

describe('damage', () => {
  test('a store that was cut short is reported as damaged, and left for salvage', async () => {
    const path = await existingStore();
    truncateSync(path, statSync(path).size / 2);
    const before = readFileSync(path);
    await expect(openStore(path)).rejects.toMatchObject(fault('store_damaged', path));
    expect(readFileSync(path).equals(before)).toBe(true);
  });

  test('a ruined page fails the reads and commits that need it, and no others', async () => {
    const path = await existingStore();
    const [page, size] = withSqlite(path, (db) => [
      db.prepare("SELECT rootpage FROM sqlite_schema WHERE name = 'actors'").pluck().get(),
      db.pragma('page_size', { simple: true }),
    ]);
    writeFileSync(path, readFileSync(path).fill(0xff, (page - 1) * size, page * size));
    const store = await openStore(path);
    await expect(store.getActor('prompt', 'actor-1')).rejects.toMatchObject(fault('store_damaged', path));
    await expect(commit(store, { actors: [actor(2)] })).rejects.toMatchObject(fault('store_damaged', path));
    expect(await append(store)).toBe(2);
  });

  test('a store without its id is reported as damaged', async () => {
    const path = await existingStore();
    withSqlite(path, (db) => db.exec('DELETE FROM store'));
    await expect(openStore(path)).rejects.toMatchObject(fault('store_damaged', path));
  });
});
