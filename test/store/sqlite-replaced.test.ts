import { execFileSync } from 'node:child_process';
import {
  copyFileSync,
  cpSync,
  existsSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { FOLDER_SETTLES_MS } from '../../src/adapters/store/sqlite/store-files.js';
import { doctor } from '../../src/index.js';
import { opened, openRuntime } from '../support/runtime.js';
import { scratchFolder } from '../support/scratch.js';
import { append } from './rows.js';
import { openStore, scratchPath, startClient, withSqlite } from './sqlite-fixture.js';

const config = { rules: [{ allow: 'pay' }] };
const titlesIn = async ({ hr }) => (await hr.prompts.list()).map(({ title }) => title);

/** A live runtime whose store has one prompt from before the backup, and one from after. */
async function withBackup() {
  const first = await openRuntime({ config });
  await first.session.raise({ title: 'Before' });
  await first.hr.close();
  const [file, backup] = [join(first.home, 'handraise.db'), join(scratchFolder(), 'backup.db')];
  copyFileSync(file, backup);
  const live = await first.another();
  await live.session.raise({ title: 'After' });
  return { ...live, file, backup };
}

const removeLog = (file) => ['wal', 'shm'].forEach((side) => rmSync(`${file}-${side}`));

describe('under a live process', () => {
  test.for([
    ['the home is deleted', ({ home }) => rmSync(home, { recursive: true })],
    ['the log is deleted', ({ file }) => removeLog(file)],
    ['the file is emptied', ({ file }) => truncateSync(file)],
    ['a backup is moved over the file', ({ backup, file }) => renameSync(backup, file)],
    ['a backup is copied over the file', ({ backup, file }) => copyFileSync(backup, file)],
  ])('when %s, the next call does not run, and a waiter hears', async ([, change]) => {
    const live = await withBackup();
    const { outcome } = await opened((onOpen) => live.session.ask({ title: 'Go?', onOpen }));
    const run = vi.fn();
    change(live);
    const results = await Promise.allSettled([live.session.guard({ tool: 'pay', key: 1 }, run), outcome]);
    expect(results.map(({ reason }) => reason?.code)).toEqual(['store_replaced', 'store_replaced']);
    await expect(live.hr.inbox()).rejects.toMatchObject({ code: 'store_replaced' });
    expect(run).not.toHaveBeenCalled();
  });

  test.for([
    ['is deleted', (log) => rmSync(log)],
    ['is replaced', (log) => (rmSync(log), writeFileSync(log, ''))],
  ])('a log that %s is noticed, though its folder had long been still', async ([, change]) => {
    const live = await withBackup();
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 2 * FOLDER_SETTLES_MS });
    onTestFinished(() => vi.useRealTimers());
    await live.session.raise({ title: 'Still' });
    // The real clock of the file system must have moved on too.
    const { ctimeMs } = statSync(live.home);
    const probe = join(scratchFolder(), 'probe');
    await expect.poll(() => (writeFileSync(probe, 'x'), statSync(probe).ctimeMs)).toBeGreaterThan(ctimeMs);
    change(`${live.file}-wal`);
    await expect(live.session.raise({ title: 'Lost' })).rejects.toMatchObject({ code: 'store_replaced' });
  });

  test.for([renameSync, copyFileSync])(
    'a backup is never mixed with the old log, and opens whole once that is set aside (%o)',
    async (put) => {
      const live = await withBackup();
      const bytes = readFileSync(live.backup);
      put(live.backup, live.file);
      await expect(live.session.raise({ title: 'Lost' })).rejects.toMatchObject({ code: 'store_replaced' });
      await live.hr.close();
      await expect(live.another()).rejects.toMatchObject({
        code: 'store_damaged',
        message: expect.stringContaining(`mv -i ${live.file}-wal ${live.file}-wal.old`),
      });
      expect(readFileSync(live.file).equals(bytes)).toBe(true);
      renameSync(`${live.file}-wal`, `${live.file}-wal.old`);
      expect(await titlesIn(await live.another())).toEqual(['Before']);
    },
  );

  test('closing leaves a backup as it was copied, and spares the log of whoever opened it', async () => {
    const live = await withBackup();
    copyFileSync(live.backup, live.file);
    removeLog(live.file);
    const newcomer = await startClient(live.file);
    await newcomer.call('open');
    await newcomer.call('append');
    await live.hr.close();
    const later = await live.another();
    expect([await titlesIn(later), await later.hr.lastSeq()]).toEqual([['Before'], 2]);
  });

  test.for(['a process that had it open', 'a newcomer'])(
    'a touch is no replacement, if first seen by %s',
    async (first) => {
      const live = await withBackup();
      const other = await live.another();
      execFileSync('touch', [live.file]);
      await (first === 'a newcomer' ? await live.another() : other).session.raise({ title: 'One' });
      // A read moves the time of access. In this process, it would also drop the locks.
      execFileSync('head', ['-c1', live.file]);
      await live.session.raise({ title: 'Two' });
      expect(await titlesIn(await live.another())).toEqual(['Before', 'After', 'One', 'Two']);
    },
  );

  test('the first advice gives back every commit of a file that only seemed replaced', async () => {
    const live = await withBackup();
    utimesSync(live.file, 1, 1);
    await expect(live.session.raise({ title: 'Refused' })).rejects.toMatchObject({ code: 'store_replaced' });
    await live.hr.close();
    const { message } = await live.another().catch((error) => error);
    rmSync(/remove (.*?-pair)/.exec(message)[1]);
    expect(await titlesIn(await live.another())).toEqual(['Before', 'After']);
  });

  test('checkpoints are no replacement, whoever makes them', async () => {
    const path = scratchPath();
    const [idle, busy] = [await openStore(path), await openStore(path)];
    let head = 0;
    for (const mode of ['PASSIVE', 'TRUNCATE', 'TRUNCATE', 'RESTART', undefined, undefined]) {
      expect(await append(idle)).toBe(++head);
      expect(await append(busy, { detail: 'x'.repeat(mode ? 1 : 5e6) })).toBe(++head);
      if (mode) withSqlite(path, (db) => db.pragma(`wal_checkpoint(${mode})`));
      expect(await idle.journalHead()).toBe(head);
    }
  });

  test('a copy of the whole home opens with all that its log holds', async () => {
    const live = await withBackup();
    const home = join(scratchFolder(), 'copy');
    cpSync(live.home, home, { recursive: true });
    expect(await titlesIn(await openRuntime({ home }))).toEqual(['Before', 'After']);
  });
});

test.for([
  ['empty', (file) => writeFileSync(file, '')],
  ['missing', () => {}],
])('a file that is %s beside a log with data is refused, and doctor says so', async ([, make]) => {
  const log = readFileSync(`${(await withBackup()).file}-wal`);
  const home = scratchFolder();
  const file = join(home, 'handraise.db');
  writeFileSync(`${file}-wal`, log);
  make(file);
  const existed = existsSync(file);

  await expect(openRuntime({ home })).rejects.toMatchObject({ code: 'store_damaged' });
  expect(await doctor({ home })).toMatchObject({
    healthy: false,
    findings: [{ check: 'store', message: expect.stringContaining('has data') }],
  });
  expect([readFileSync(`${file}-wal`).equals(log), existsSync(file)]).toEqual([true, existed]);
});
