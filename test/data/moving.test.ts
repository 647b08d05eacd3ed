import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { describe, expect, test, vi } from 'vitest';
import { kettleMachine } from '../actors/kettle.js';
import { openDesk } from '../cli/desk.js';
import { openFaultyRuntime } from '../support/faulty-runtime.js';
import { deferred, eventWith, openRuntime } from '../support/runtime.js';
import { scratchFolder } from '../support/scratch.js';
import {
  approvedCall,
  bodyOf,
  DAY,
  exportOf,
  finishedCall,
  furnish,
  importText,
  payment,
  runningCall,
  tamper,
} from './support.js';

async function moved({ hr, clock }) {
  const target = await openRuntime({ clock });
  return { ...target, result: await importText(target.hr, await exportOf(hr)) };
}

describe('export', () => {
  test('everything moves whole, through a process that lacks the machines, and goes on', async () => {
    const source = await openRuntime({ store: ':memory:' });
    const pending = await furnish(source);
    const text = await exportOf(source.hr);
    const { hr, session, clock } = await moved(source);
    expect(bodyOf(await exportOf(hr))).toEqual(bodyOf(text));
    expect(bodyOf(text).map((line) => JSON.parse(line))).toContainEqual(
      expect.objectContaining({ kind: 'kettle', snapshot: expect.objectContaining({ value: 'heating' }) }),
    );
    expect(text).not.toContain('\u202e');

    expect(await session.guard(payment('done'), () => 'again')).toMatchObject({
      value: 'paid',
      replayed: true,
    });
    expect(await hr.conch().isAwaitingHuman()).toBe(true);
    expect(await hr.prompts.approve(pending)).toEqual({ status: 'recorded' });
    expect(await hr.conch().isAwaitingHuman()).toBe(false);
    expect((await hr.board().claim({ worker: 'w' })).attempt.task.key).toBe('second');
    const kettles = hr.actors(kettleMachine);
    await clock.advance(3_600_000);
    expect((await kettles.find('ours')).getSnapshot().value).toBe('hot');
  });

  test('it waits for a slow reader, shows one moment, and holds no writer up', async () => {
    const { hr, session } = await openRuntime();
    const { id } = await session.raise({ title: 'Go?' });
    const before = await exportOf(hr);
    const held = deferred();
    let text = '';
    const slow = new Writable({
      write: (chunk, _, done) => (text === '' ? held.resolve(done) : done(), (text += chunk)),
    });
    const exported = hr.export(slow);
    const goOn = await held.promise;
    await hr.prompts.approve(id);
    expect(slow.writableLength).toBe(text.length);
    goOn();
    expect(await exported).toEqual({ actors: 1, events: 1 });
    expect(text).toBe(before);
  });

  test('a file is private, and takes the place of an earlier export only, and only when whole', async () => {
    const { hr, home } = await openRuntime();
    const folder = scratchFolder();
    const [file, notes] = ['backup', 'notes'].map((name) => join(folder, name));
    writeFileSync(notes, 'Mine.');
    for (const taken of [notes, join(home, 'handraise.db'), folder])
      await expect(hr.export(taken)).rejects.toMatchObject({ code: 'invalid_export' });
    await hr.export(file);
    await hr.session('agent').raise({ title: 'Go?' });
    await hr.export(file);
    expect(statSync(file).mode & 0o777).toBe(0o600);
    const whole = readFileSync(file, 'utf8');
    expect(whole).toContain('Go?');

    const stopped = await openRuntime();
    vi.spyOn(stopped.clock, 'now').mockImplementation(() => (void stopped.hr.close(), 0));
    await expect(stopped.hr.export(file)).rejects.toMatchObject({ code: 'closed' });
    expect([readdirSync(folder), readFileSync(file, 'utf8')]).toEqual([['backup', 'notes'], whole]);
  });

  test('the command refuses a store that was never used, and leaves an earlier export as it is', async () => {
    const desk = await openDesk();
    const backup = join(desk.folder, 'backup');
    await desk.session.raise({ title: 'Go?' });
    await desk.hr.export(backup);
    expect(await desk.handraise('export', backup, '--store', 'typo.db')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('typo.db has never been used'),
    });
    expect(readFileSync(backup, 'utf8')).toContain('Go?');
  });

  test('a damaged call moves too, so its key still runs nothing', async () => {
    const source = await openRuntime();
    await approvedCall(source, 1);
    tamper(source.home, `UPDATE actors SET snapshot = '{"cut'`);
    const { session, warnings } = await moved(source);
    await expect(session.guard(payment(1), () => {})).rejects.toMatchObject({ code: 'actor_damaged' });
    expect(warnings).toMatchObject([{ code: 'actor_damaged' }]);
  });
});

describe('what was under way', () => {
  test('a call that was running or approved is unknown, even past its lapse, until a human settles it', async () => {
    const source = await openRuntime();
    const ids = [await runningCall(source, 1), await approvedCall(source, 2)];
    const text = await exportOf(source.hr);
    const { hr, session, clock } = await openRuntime();
    await clock.advance(30 * DAY);
    expect(await importText(hr, text)).toMatchObject({ unknownCalls: 2 });

    const run = vi.fn();
    for (const key of [1, 2])
      expect(await session.guard(payment(key), run)).toMatchObject({ status: 'unknown' });
    expect(await session.guard({ ...payment(2), signal: AbortSignal.abort() }, run)).toMatchObject({
      status: 'unknown',
    });
    expect(run).not.toHaveBeenCalled();
    expect(await hr.prompts.settle(ids[0], { as: 'retry' })).toMatchObject({ status: 'running' });
    expect(await hr.prompts.settle(ids[1], { as: 'retry' })).toEqual({ status: 'recorded' });
    expect(await session.guard(payment(2), run)).toMatchObject({ status: 'succeeded' });
  });

  test('a missed call that was approved once for a task asks again, and other grants stay', async () => {
    const source = await openRuntime();
    const board = source.hr.board();
    const { session } = await board.add({ key: 'it', title: 'It' });
    const pay = ({ hr }) => hr.session(session).guard({ ...payment(1), wait: 0, renew: true }, () => 'paid');
    const { attempt } = await board.claim({ worker: 'w' });
    await pay(source);
    await source.clock.advance(300_000);
    await attempt.complete();
    await board.unblock('it', { approve: true });
    const { id } = await source.session.raise({ title: 'Read?', tool: 'read' });
    await source.hr.prompts.approve(id, { remember: 'always' });

    const target = await moved(source);
    expect(await target.hr.grants.list()).toMatchObject([{ tool: 'read' }]);
    for (const { hr } of [source, target]) await hr.board().claim({ worker: 'w' });
    expect([await pay(source), await pay(target)]).toMatchObject([{ value: 'paid' }, { status: 'pending' }]);
  });

  test("a conch is let go, and attempts are lost, while the old store's worker is left in peace", async () => {
    const source = await openRuntime();
    const board = source.hr.board();
    await source.hr.conch().acquire('holder');
    source.hr
      .conch()
      .acquire('waiter')
      .catch(() => {});
    await eventWith(source.hr, { session: 'waiter' });
    await board.add({ key: 'claimed', title: 'Claimed' });
    await board.claim({ worker: 'w' });
    const task = await board.add({ key: 'worked', title: 'Worked' });
    board.work({ command: ['sleep', '600'] }).catch(() => {});
    const { id: job } = await eventWith(source.hr, { kind: 'job', event: 'start' });
    const call = await approvedCall({ hr: source.hr, session: source.hr.session(task.session) }, 1);

    const { hr, result } = await moved(source);
    expect(result).toMatchObject({ unknownCalls: 1, lostJobs: 1, lostAttempts: 2 });
    expect(await hr.conch().status()).toMatchObject({ state: 'idle', queue: [] });
    expect(await hr.prompts.get(call)).toMatchObject({ state: 'unknown' });
    const lost = { block: { kind: 'forHuman' }, attempts: [{ outcome: 'lost' }] };
    expect(await hr.board().list()).toMatchObject([lost, lost]);

    await hr.board().cancel('worked');
    await hr.board().work({ command: ['true'], drain: true });
    await hr.close();
    expect((await board.jobUsage(job)).processes).toBeGreaterThan(0);
  });
});

describe('import', () => {
  async function sample() {
    const source = await openRuntime({ store: ':memory:' });
    await finishedCall(source, 1);
    return exportOf(source.hr);
  }
  const withLines = (change) => (text) => change(text.split('\n')).join('\n');

  test('a bad file imports nothing, and the error says why and where', async () => {
    const text = await sample();
    const { hr } = await openRuntime();
    for (const [spoil, message] of [
      [() => '', /Line 1: the file is empty/],
      [() => '{"hello":1}\n', /Line 1: this is not the header/],
      [(whole) => Buffer.from(`\ufeff${whole}`, 'utf16le'), /Line 1: it is not UTF-8/],
      [
        (whole) => whole.replace('"version":2', '"version":99,"new":1'),
        /Line 1: the export has version 99.*Upgrade/,
      ],
      [
        (whole) => whole.replace('"version":1,"state"', '"version":2,"state"'),
        /Line 2: this prompt has version 2/,
      ],
      [(whole) => whole.slice(0, 400), /Line 2: it is not JSON, so the file is cut off/],
      [withLines((lines) => lines.slice(0, 4)), /Line 4: the file ends here with no trailer/],
      [withLines((lines) => lines.toSpliced(3, 1)), /Line 6: the trailer counts/],
      [withLines((lines) => lines.toSpliced(1, 0, lines[1])), /Line 3: this actor is out of order/],
      [(whole) => whole.replace('"createdSeq":1', '"createdSeq":"1"'), /Line 2: line.createdSeq/],
      [(whole) => whole.replace('paid', 'owed'), /Line 7: .*digest/],
      [(whole) => whole + whole, /Line 8: there is more after the trailer/],
    ]) {
      await expect(importText(hr, spoil(text))).rejects.toMatchObject({
        code: 'invalid_export',
        message: expect.stringMatching(message),
      });
    }
    expect([await hr.lastSeq(), await hr.snapshots.list()]).toEqual([0, []]);
  });

  test('a BOM, CRLF, blank lines and chunks that split a character make no difference', async () => {
    const text = await sample();
    const saved = Buffer.from(`\ufeff\r\n${text.trimEnd().replaceAll('\n', '\r\n \r\n')}`);
    const { hr } = await openRuntime();
    await hr.import(Readable.from(Array.from(saved, (byte) => Buffer.of(byte))));
    expect(bodyOf(await exportOf(hr))).toEqual(bodyOf(text));
  });

  test('a store that is written to during an import keeps what it has', async () => {
    const text = await sample();
    const { hr, session } = await openRuntime();
    async function* slowly() {
      await session.raise({ title: 'Mine' });
      yield text;
    }
    await expect(hr.import(slowly())).rejects.toMatchObject({ code: 'store_not_empty' });
    expect(await hr.prompts.list()).toMatchObject([{ title: 'Mine' }]);
  });

  test('a guarded command can neither import, prune nor discard', async () => {
    const { hr, home } = await openRuntime();
    const { store } = JSON.parse((await exportOf(hr)).split('\n')[0]);
    const inside = (await openFaultyRuntime({ home, env: { HANDRAISE_GUARDED: `${store}/call` } })).hr;
    for (const act of [
      () => inside.import('file'),
      () => inside.prune({ olderThan: 0 }),
      () => inside.discard('conch', 'default'),
    ])
      await expect(act()).rejects.toMatchObject({ code: 'forbidden' });
  });
});
