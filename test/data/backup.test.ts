import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { doctor } from '../../src/index.js';
import { openDesk } from '../cli/desk.js';
import { scratchPath } from '../store/sqlite-fixture.js';
import { openRuntime } from '../support/runtime.js';
import { scratchFolder } from '../support/scratch.js';
import { testBackups } from './backup-contract.js';
import { approvedCall, payment } from './support.js';

async function snapshotOf({ hr }) {
  const file = scratchPath();
  await hr.backup(file);
  return file;
}

testBackups({ newStore: scratchPath, snapshotOf });

describe('a backup of SQLite', () => {
  const large = { title: 'Large?', input: 'x'.repeat(900_000) };

  test('it shows one moment, and ends while another process goes on writing', async () => {
    const source = await openRuntime();
    const writer = await source.another();
    for (let count = 0; count < 8; count++) await source.session.raise(large);
    const file = scratchPath();
    let result;
    const copying = source.hr.backup(file).then((value) => (result = value));
    while (!result) await writer.session.raise({ title: 'More?' });
    await copying;
    expect((await source.hr.inbox()).length).toBeGreaterThan(result.actors);
    expect(await (await openRuntime({ store: file })).hr.lastSeq()).toBe(result.actors);
    expect(await doctor({ home: scratchFolder(), store: file })).toMatchObject({ healthy: true });
  });

  test('it never replaces a store, whether that is open or not', async () => {
    const { hr, home } = await openRuntime();
    const restored = await snapshotOf({ hr });
    await (await openRuntime({ store: restored })).hr.close();
    const before = readFileSync(restored);
    const own = ['', '-wal', '-shm'].map((end) => join(home, `handraise.db${end}`));
    for (const path of [...own, restored])
      await expect(hr.backup(path)).rejects.toMatchObject({ code: 'invalid_export' });
    expect(readFileSync(restored).equals(before)).toBe(true);
  });

  test('one that is stopped leaves no file', async () => {
    const { hr, session } = await openRuntime();
    for (let count = 0; count < 8; count++) await session.raise(large);
    const folder = scratchFolder();
    const copying = hr.backup(join(folder, 'backup')).catch((error) => error);
    while (readdirSync(folder).length === 0) await new Promise(setImmediate);
    await hr.close();
    expect([await copying, readdirSync(folder)]).toMatchObject([{ code: 'closed' }, []]);
  });

  test('a store in memory has one too', async () => {
    const source = await openRuntime({ store: ':memory:' });
    await source.session.raise({ title: 'Go?' });
    const { hr } = await openRuntime({ store: await snapshotOf(source) });
    expect(await hr.inbox()).toMatchObject([{ title: 'Go?' }]);
  });

  test('the commands back up and recover, and refuse a store that was never used', async () => {
    const desk = await openDesk();
    const id = await approvedCall(desk, 1);
    expect(await desk.handraise('backup', 'monday.db')).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/Copied 1 actor .*handraise recover/s),
    });
    await desk.session.guard(payment(1), () => 'paid');
    await desk.hr.close();
    copyFileSync(join(desk.folder, 'monday.db'), join(desk.home, 'handraise.db'));
    expect((await desk.handraise('recover')).stdout).toMatch(/1 call, now unknown.*inbox/s);
    const { hr } = await openRuntime({ home: desk.home });
    expect(await hr.prompts.get(id)).toMatchObject({ state: 'unknown' });
    for (const words of [['backup', 'monday.db'], ['recover']]) {
      expect(await desk.handraise(...words, '--store', 'typo.db')).toMatchObject({
        code: 1,
        stderr: expect.stringContaining('typo.db has never been used'),
      });
    }
  });
});
