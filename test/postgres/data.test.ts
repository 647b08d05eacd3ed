import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { systemClock } from '../../src/adapters/os/system-clock.js';
import { openPostgresStore } from '../../src/adapters/store/postgres/postgres-store.js';
import { doctor } from '../../src/index.js';
import { openDesk } from '../cli/desk.js';
import {
  approvedCall,
  bodyOf,
  DAY,
  exportOf,
  finishedCall,
  furnish,
  importText,
  payment,
} from '../data/support.js';
import { testTreeUpkeep } from '../data/trees-contract.js';
import { history, openRuntime } from '../support/runtime.js';
import { scratchFolder } from '../support/scratch.js';
import { hasNoServer, scratchStore, sql, urlWith } from './support.js';

describe.skipIf(hasNoServer)('moving and keeping data on PostgreSQL', () => {
  test("a conch's long queue is the same from another host, as it changes", async () => {
    const options = { store: scratchStore().url, clock: systemClock };
    const [here, there] = [(await openRuntime(options)).hr.conch(), (await openRuntime(options)).hr.conch()];
    const sessions = Array.from({ length: 60 }, (_, index) => `agent-${index}`);
    const places = await Promise.all(sessions.map((session) => here.enqueue(session)));
    await there.leave(places[20].ticket);
    await here.leave(places[40].ticket);
    const waiting = sessions.filter((_, index) => ![0, 20, 40].includes(index));
    expect((await there.status()).queue.map(({ session }) => session)).toEqual(waiting);
  });

  test('a SQLite store with pending prompts moves there, and is answered there', async () => {
    const desk = await openDesk();
    const { url } = scratchStore();
    const { id } = await desk.session.guard({ ...payment(1), wait: 0 }, () => {});
    await approvedCall(desk, 2);

    const pipe = '"$0" "$1" export | "$0" "$1" import --json --store "$2"';
    const moved = await desk.launch(['sh', '-c', pipe, ...desk.bin, url]).ended;
    expect(JSON.parse(moved.stdout)).toEqual({
      actors: 2,
      events: 3,
      unknownCalls: 1,
      lostJobs: 0,
      lostAttempts: 0,
      restartedActivities: 0,
    });

    const { session } = await openRuntime({ store: url, clock: systemClock });
    expect(await desk.handraise('approve', id, '--store', url)).toMatchObject({ code: 0 });
    expect(await session.guard(payment(1), () => 'paid')).toMatchObject({ id, value: 'paid' });
    expect(await session.guard(payment(2), () => 'paid')).toMatchObject({ status: 'unknown' });
    expect(await desk.handraise('doctor', '--store', `${url}_typo`)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('no store'),
    });
  });

  test('a round trip changes nothing, and a cut-off file leaves nothing', async () => {
    const source = await openRuntime();
    await furnish(source);
    const text = await exportOf(source.hr);
    const server = await openRuntime({ store: scratchStore().url });
    await expect(importText(server.hr, text.slice(0, -9))).rejects.toMatchObject({ code: 'invalid_export' });
    await importText(server.hr, text);

    const file = join(scratchFolder(), 'export.jsonl');
    await server.hr.export(file);
    const back = await openRuntime();
    await back.hr.import(file);
    expect(bodyOf(await exportOf(back.hr))).toEqual(bodyOf(text));
  });

  test("a source that is slower than the server's patience keeps the lock", async () => {
    const { url } = scratchStore();
    const store = await openPostgresStore(url, { frozenMs: 1000 });
    const upkeep = await store.openUpkeep();
    await upkeep.load(() => sql('SELECT pg_sleep(1.2)').then(() => 3)).finally(() => upkeep.close());
    expect(await store.journalHead().finally(() => store.close())).toBe(3);
  });

  test('after a prune, a host that knew a call asks again', async () => {
    const runtime = await openRuntime({ store: scratchStore().url });
    await finishedCall(runtime, 1);
    await runtime.clock.advance(2 * DAY);
    const { hr } = await runtime.another();
    expect(await hr.prune({ olderThan: '1d' })).toMatchObject({ actors: { prompt: 1 }, events: 4 });
    expect(await runtime.session.guard({ ...payment(1), wait: 0 }, () => {})).toMatchObject({
      status: 'pending',
    });
    expect(await history(hr)).toMatchObject([{ seq: 5 }]);
  });

  test('doctor makes no store, checks the server, and shows no password', async () => {
    const { url, schema } = scratchStore();
    const home = scratchFolder();
    expect(await doctor({ home, store: url })).toMatchObject({ healthy: false });
    expect(await sql(`SELECT FROM pg_namespace WHERE nspname = '${schema}'`)).toEqual([]);

    await openRuntime({ store: url });
    await sql(
      `ALTER TABLE ${schema}.payloads SET UNLOGGED; ALTER TABLE ${schema}.actors DISABLE TRIGGER note_removal, DISABLE TRIGGER count_moved`,
    );
    const { passed, findings } = await doctor({ home, store: url });
    expect(passed).toEqual(expect.arrayContaining(['permissions', 'bell', 'clock', 'lock', 'actors']));
    const said = findings.map(({ message }) => message).join('\n');
    expect(said).toMatch(/count_moved.*note_removal.*payloads is unlogged/s);
    expect(said.includes('fsync off')).toBe((await sql('SHOW fsync'))[0].fsync === 'off');

    const skewed = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + DAY);
    const late = await doctor({ home, store: url }).finally(() => skewed.mockRestore());
    expect(late.findings).toContainEqual(expect.objectContaining({ check: 'clock', severity: 'warning' }));

    const refused = await doctor({
      home,
      store: urlWith(url, { username: 'stranger', password: 'hunter2' }),
    });
    expect(refused.findings).toMatchObject([{ check: 'store', severity: 'problem' }]);
    expect(JSON.stringify(refused)).not.toContain('hunter2');
  });
});

describe.skipIf(hasNoServer)("the upkeep of users' trees on PostgreSQL", () => {
  testTreeUpkeep(() => scratchStore().url);
});
