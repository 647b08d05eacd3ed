import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { findPostgres, startPostgres } from '../../scripts/postgres-server.js';
import { openPostgresStore } from '../../src/adapters/store/postgres/postgres-store.js';
import { append } from '../store/rows.js';
import { opened, openRuntime } from '../support/runtime.js';
import { sql, uniqueName, urlWith } from './support.js';
import { wireTo } from './wire.js';

const programs = findPostgres();
const eventually = (check) => vi.waitFor(check, { timeout: 30_000 });

describe.skipIf(!programs)('a primary and its standby', () => {
  let primary, standby;
  beforeAll(async () => {
    primary = await startPostgres(programs, ['fsync=off']);
    standby = await primary.startStandby();
  }, 60_000);
  afterAll(() => Promise.all([primary?.remove(), standby?.remove()]));

  const hostOf = ({ url }) => new URL(url).host;
  const storeOn = (server, namespace) => urlWith(server.url, { namespace });

  async function openStore(url) {
    const store = await openPostgresStore(url);
    onTestFinished(() => store.close());
    return store;
  }

  async function replicated() {
    const [{ lsn }] = await sql('SELECT pg_current_wal_insert_lsn() AS lsn, txid_current()', primary.url);
    const hasArrived = `SELECT pg_last_wal_replay_lsn() >= '${lsn}' AS yes`;
    await eventually(async () => expect(await sql(hasArrived, standby.url)).toEqual([{ yes: true }]));
  }

  test('are told apart in a list of hosts, however it is written', async () => {
    const dead = await wireTo(primary.url);
    dead.down();
    const servers = [dead, standby, primary];
    const namespace = uniqueName();
    const ports = servers.map(({ url }) => new URL(url).port);
    const urls = [
      `postgres://postgres@${servers.map(hostOf).join()}/postgres?target_session_attrs=read-write&`,
      `postgres://postgres@${servers.map(hostOf).join()}/postgres?`,
      `postgres:///postgres?user=postgres&host=127.0.0.1,${standby.folder},127.0.0.1&port=${ports.join()}&`,
    ];
    for (const [index, url] of urls.entries())
      expect(await append(await openStore(`${url}namespace=${namespace}`))).toBe(index + 1);
  });

  test('a name that leads to the standby for a moment gives no stale read, and no failed write', async () => {
    const namespace = uniqueName();
    const wire = await wireTo(storeOn(primary, namespace));
    const store = await openStore(wire.url);
    await replicated();
    await sql('SELECT pg_wal_replay_pause()', standby.url);
    onTestFinished(() => sql('SELECT pg_wal_replay_resume()', standby.url));
    await append(store);

    wire.leadTo(standby.url);
    wire.cut();
    const before = wire.connections;
    const both = Promise.all([store.journalHead(), append(store)]);
    await Promise.race([both, eventually(() => expect(wire.connections).toBeGreaterThan(before + 3))]);
    wire.leadTo(primary.url);

    const [head, appended] = await both;
    expect([head >= 1, appended]).toEqual([true, 2]);
  });

  test('a store that is opened on the standby reads there, and writes once there is a primary', async () => {
    const namespace = uniqueName();
    await append(await openStore(storeOn(primary, namespace)));
    await replicated();
    const wire = await wireTo(storeOn(standby, namespace));
    const store = await openStore(wire.url);
    expect(await store.journalHead()).toBe(1);
    await expect(append(store)).rejects.toMatchObject({ code: 'store_read_only' });

    wire.leadTo(primary.url);
    expect([await append(store), await store.journalHead()]).toEqual([2, 2]);
  });

  // This ends the pair, so it comes last.
  test('a waiter and a writer leave a demoted primary that keeps their connections open', async () => {
    const namespace = uniqueName();
    const store = `postgres://postgres@${hostOf(primary)},${hostOf(standby)}/postgres?namespace=${namespace}`;
    const [asker, writer] = [await openRuntime({ store }), await openRuntime({ store })];
    const { id, outcome } = await opened((onOpen) => asker.session.ask({ title: 'Go?', onOpen }));
    await writer.session.raise({ title: 'Before' });
    await replicated();

    await sql('ALTER SYSTEM SET default_transaction_read_only = on', primary.url);
    await sql('SELECT pg_reload_conf()', primary.url);
    await standby.promote();

    expect(await writer.hr.prompts.approve(id)).toEqual({ status: 'recorded' });
    expect(await writer.hr.prompts.get(id)).toMatchObject({ state: 'approved' });
    const heard = vi.fn();
    void outcome.then(heard);
    await eventually(async () => {
      await asker.clock.advance(1000);
      expect(heard).toHaveBeenCalledWith(expect.objectContaining({ status: 'approved' }));
    });
  });
});
