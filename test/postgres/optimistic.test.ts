import fc from 'fast-check';
import pg from 'pg';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { openPostgresStore } from '../../src/adapters/store/postgres/postgres-store.js';
import { Conflict } from '../../src/runtime/engine/store.js';
import { hasConflict, shifted } from '../store/premises.js';
import { actor, changes, commit, entry, payload } from '../store/rows.js';
import { history, openRuntime } from '../support/runtime.js';
import { hasNoServer, scratchStore, sql } from './support.js';
import { wireTo } from './wire.js';

const NOTHING_READ = { reads: [], at: 0 };

async function twoStores() {
  const { url, schema } = scratchStore();
  const wire = await wireTo(url);
  const [mine, other] = [await openPostgresStore(wire.url), await openPostgresStore(url)];
  onTestFinished(() => Promise.all([mine.close(), other.close()]));
  return { mine, other, wire, schema, begin: () => mine.begin({ optimistic: true }) };
}

/** A new actor, with a payload and an audience. */
const creation = (head, id) =>
  changes({
    actors: [actor(head + 1, { id, audience: [id] })],
    payloads: [payload('input', '1', { id })],
    journal: [entry(head + 1, { id })],
  });

describe.skipIf(hasNoServer)('a key that is guessed to be new', () => {
  const keys = ['plain', 'a\0b\u0001 $%"\\', 'é😀\ud800', 'long '.repeat(2000)];

  test.for([[[]], ['all']])(
    'is checked against every actor, however old, when the reads are %j',
    async ([reads]) => {
      const { other, begin } = await twoStores();
      const actors = keys.map((key, n) => actor(n + 1, { key }));
      await commit(other, { actors, journal: actors.map(({ id, createdSeq }) => entry(createdSeq, { id })) });
      async function commitGuessing(kind, key) {
        const tx = await begin();
        const head = await tx.journalHead();
        return tx.commit(creation(head, `new-${head}`), { reads, at: 0, unusedKeys: [{ kind, key }] });
      }
      for (const key of keys) {
        await expect(commitGuessing('prompt', key)).rejects.toBeInstanceOf(Conflict);
        expect([await commitGuessing('task', key), await commitGuessing('prompt', `${key}.`)]).toEqual([
          0, 0,
        ]);
      }
    },
  );

  test('costs a new request no read, and another host still finds the call that has it', async () => {
    const options = { store: scratchStore().url, config: { rules: [{ allow: 'pay' }] } };
    const [here, run] = [await openRuntime(options), vi.fn(() => 'paid')];
    const query = vi.spyOn(pg.Client.prototype, 'query');
    onTestFinished(() => query.mockRestore());
    await here.session.guard({ tool: 'pay', key: 1 }, run);
    const sent = query.mock.calls.map(([text]) => text);
    expect(sent.filter((text) => text.includes('write_unless_changed'))).toHaveLength(2);
    expect(sent.filter((text) => text.includes('hashtextextended'))).toEqual([]);
    const again = await (await here.another()).session.guard({ tool: 'pay', key: 1 }, run);
    expect([again.replayed, again.value, run.mock.calls.length]).toEqual([true, 'paid', 1]);
  });
});

describe.skipIf(hasNoServer)('an optimistic commit', () => {
  test('of a host that keeps answering what another has just asked begins from the news, and reads no row', async () => {
    const asker = await openRuntime({ store: scratchStore().url });
    const { hr: answerer } = await asker.another();
    const query = vi.spyOn(pg.Client.prototype, 'query');
    onTestFinished(() => query.mockRestore());
    // While the clock stands still, what the answerer has heard stays recent.
    const now = vi.spyOn(performance, 'now').mockReturnValue(performance.now());
    onTestFinished(() => now.mockRestore());
    const reads = [];
    for (let round = 0; round < 6; round++) {
      const { id } = await asker.session.raise({ title: `Round ${round}?` });
      query.mockClear();
      expect(await answerer.prompts.approve(id)).toMatchObject({ status: 'recorded' });
      reads.push(
        query.mock.calls.filter(([sent]) => (sent.text ?? sent).includes('AS wanted (kind, id')).length,
      );
    }
    expect(reads.slice(1).map(Boolean)).toEqual([true, true, false, false, false]);
  });

  test("is refused just when another's has touched what it read, and otherwise follows it", async () => {
    const { mine, other, begin } = await twoStores();
    const word = fc.constantFrom('a', 'b', 'c d', '\0$%');
    const maybe = fc.option(word, { freq: 2 });
    const kind = fc.constantFrom('a', 'prompt');
    const by = fc.constantFrom('id', 'key', 'session', 'group', 'state', 'kind');
    const round = fc.record({
      reads: fc.option(fc.array(fc.record({ kind, by, value: word }), { maxLength: 6 }), { nil: 'all' }),
      theirs: fc.array(
        fc.record({ kind, id: word, state: word, key: maybe, session: maybe, dueAt: fc.option(fc.nat(20)) }),
        { maxLength: 2 },
      ),
    });
    const verdicts = [];
    for (const [n, { reads, theirs }] of fc.sample(round, { seed: 5, numRuns: 120 }).entries()) {
      const tx = await begin();
      const head = await tx.journalHead();
      for (const fields of theirs) {
        const seq = (await other.journalHead()) + 1;
        const before = await other.getActor(fields.kind, fields.id);
        const row = actor(before?.createdSeq ?? seq, { ...fields, group: fields.id, changedSeq: seq });
        const moved = { kind: row.kind, id: row.id, from: before?.state ?? row.state, to: row.state };
        await commit(other, { actors: [row], journal: [entry(seq, moved)] });
      }
      const news = await Promise.all(
        (await other.readJournal(head, 9)).map(async (one) => ({
          entry: one,
          row: await other.getActor(one.kind, one.id),
        })),
      );
      const [own, premises] = [creation(head, `own-${n}`), { reads, at: 1 }];
      const shift = await tx.commit(own, premises).catch((error) => error);

      verdicts.push(hasConflict(premises, news) ? 'refused' : `moved ${news.length}`);
      const stored = await mine.findByAudience([`own-${n}`], { createdAfter: 0, limit: 9 });
      const isRefused = hasConflict(premises, news);
      expect([shift instanceof Conflict, stored.length]).toEqual([isRefused, isRefused ? 0 : 1]);
      if (isRefused) continue;
      const { actors, journal } = shifted(own, head, news.length);
      expect([shift, stored]).toEqual([news.length, [{ ...actors[0], audience: undefined }]]);
      expect(await other.readJournal(head + shift, 9)).toEqual(journal);
      expect(await other.getPayload('prompt', `own-${n}`, 'input')).toBe('1');
      // As the engine does.
      Object.assign(own.actors[0], actors[0]);
    }
    expect(new Set(verdicts)).toEqual(new Set(['refused', 'moved 0', 'moved 1', 'moved 2']));
  });

  test.for([
    ['a prune', (schema) => `DELETE FROM ${schema}.journal WHERE false`],
    ['a restore', (schema) => `UPDATE ${schema}.journal SET stamp = 1`],
    ['a migration', (schema) => `UPDATE ${schema}.store SET format = 99`],
  ])('is refused after %s', async ([, statement]) => {
    const { other, begin, schema } = await twoStores();
    await commit(other, creation(0, 'first'));
    const tx = await begin();
    await sql(statement(schema));
    await expect(tx.commit(creation(1, 'late'), NOTHING_READ)).rejects.toBeInstanceOf(Conflict);
    expect(await other.journalHead()).toBe(1);
  });

  test('that comes too late asks for the lock, since another try would be as slow', async () => {
    const { mine, begin } = await twoStores();
    const tx = await begin();
    mine.server.clock.set(mine.server.clock.now() - 2000);
    await expect(tx.commit(creation(0, 'late'), NOTHING_READ)).rejects.toMatchObject({ needsLock: true });
  });

  test('into a schema that has been dropped ends, and the next try says why', async () => {
    const { mine, begin, schema } = await twoStores();
    const tx = await begin();
    await sql(`DROP SCHEMA ${schema} CASCADE`);
    await expect(tx.commit(creation(0, 'late'), NOTHING_READ)).rejects.toMatchObject({ needsLock: true });
    await expect(mine.begin()).rejects.toMatchObject({ code: 'store_damaged' });
  });

  test("is not called a conflict when it is the bell that outwaits the server's own lock_timeout", async () => {
    const { other, begin } = await twoStores();
    const query = Reflect.get(pg.Client.prototype, 'query');
    vi.spyOn(pg.Client.prototype, 'query').mockImplementation(function (text, ...rest) {
      return query.call(this, text.replace(/NOTIFY .*/, "DO 'BEGIN RAISE lock_not_available; END'"), ...rest);
    });
    expect(await (await begin()).commit(creation(0, 'mine'), NOTHING_READ)).toBe(0);
    expect(await other.journalHead()).toBe(1);
  });

  test('whose reply is lost still learns where it was put', async () => {
    const { other, wire, begin } = await twoStores();
    const tx = await begin();
    await commit(other, creation(0, 'theirs'));
    void wire.next(/write_unless_changed/, 'loseReply');
    expect(await tx.commit(creation(0, 'mine'), NOTHING_READ)).toBe(1);
    expect(await other.getActor('prompt', 'mine')).toMatchObject({ createdSeq: 2 });
  });

  test('that was given up for lost is not made when it arrives after all', async () => {
    const { other, wire, begin } = await twoStores();
    const tx = await begin();
    const sent = wire.next(/write_unless_changed/, 'lose').then(() => wire.sent.at(-1));
    await expect(tx.commit(creation(0, 'mine'), NOTHING_READ)).rejects.toMatchObject({
      code: 'store_unreachable',
    });
    // Without the message's type, length and final NUL.
    await sql((await sent).slice(5, -1));
    expect(await other.journalHead()).toBe(0);
  });
});

describe.skipIf(hasNoServer)('a host that freezes halfway through sending a commit', () => {
  test('holds no lock', async () => {
    const { url, schema } = scratchStore();
    const wire = await wireTo(url);
    const near = await openRuntime({ store: url });
    const far = await near.another({ store: wire.url });
    const { id } = await near.session.raise({ title: 'Go?' });
    const froze = wire.next(/"event":"deny"/, 'freeze');
    const denial = far.hr.prompts.deny(id);
    await froze;

    const locks = `SELECT FROM pg_locks WHERE locktype = 'advisory' AND objid = '${schema}.store'::regclass`;
    expect(await sql(locks)).toEqual([]);
    await near.hr.prompts.approve(id);
    wire.cut();
    expect(await denial).toMatchObject({ status: 'conflict' });
  });
});

describe.skipIf(hasNoServer)('hosts that race', () => {
  test('make one prompt for each key, and run each call once', async () => {
    const near = await openRuntime({ store: scratchStore().url, config: { rules: [{ allow: 'pay' }] } });
    const hosts = [near, await near.another(), await near.another()];
    const run = vi.fn();
    await Promise.all(
      hosts.map(async ({ session }, host) => {
        for (let n = 0; n < 20; n++) {
          await session.guard({ tool: 'pay', key: n }, run);
          await session.guard({ tool: 'pay', key: [host, n] }, run);
        }
      }),
    );
    expect(run).toHaveBeenCalledTimes(80);
    expect(await near.hr.prompts.list()).toHaveLength(80);
    const seqs = (await history(near.hr)).map(({ seq }) => seq);
    expect(seqs).toEqual(seqs.map((_, index) => index + 1));
  });
});
