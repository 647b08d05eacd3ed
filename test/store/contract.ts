import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { UNRANKED } from '../../src/runtime/engine/store.js';
import { actor, append, changes, commit, entry, payload } from './rows.js';
import { upkeepContract } from './upkeep-contract.js';

// In both suites, `createStore()` makes an empty store, which it removes when the test ends, and gives
// `connect({ busyTimeoutMs })`, which opens a connection to it.

async function connector(createStore) {
  const connect = await createStore();
  return async (options = {}) => {
    const store = await connect(options);
    onTestFinished(() => store.close());
    return store;
  };
}

const storeFault = { name: 'HandraiseError', code: expect.stringMatching(/^store_/) };
const closed = { name: 'HandraiseError', code: 'closed' };

/** What every store promises on one connection. */
export function storeContract(createStore, { hasUpkeep = true } = {}) {
  async function storeWith(some = {}) {
    const store = await (await connector(createStore))();
    await commit(store, some);
    return store;
  }

  if (hasUpkeep) upkeepContract(async () => (await connector(createStore))());

  describe('rows', () => {
    test('a new store is empty', async () => {
      const store = await storeWith();
      expect(await store.getActor('prompt', 'actor-1')).toBeUndefined();
      expect(await store.findActors({ kind: 'prompt', limit: 10 })).toEqual([]);
      expect(await store.countActors({ kind: 'prompt' })).toBe(0);
      expect(await store.soonestTimers(10)).toEqual([]);
      expect(await store.getPayload('prompt', 'actor-1', 'input')).toBeUndefined();
      expect(await store.readJournal(0, 10)).toEqual([]);
      expect(await store.journalHead()).toBe(0);
    });

    test('every field comes back as it was written, nulls and large numbers included', async () => {
      const actors = [
        actor(1),
        actor(2 ** 40, {
          version: 7,
          dueAt: 8.64e15,
          session: 's',
          key: 'k',
          group: 'g',
          rank: -3,
          lane: '',
        }),
      ];
      const journal = [entry(1), entry(2 ** 40, { session: 's', by: 'ada', detail: '{"reason":"no"}' })];
      const store = await storeWith({ actors, journal });
      expect(await store.getActor('prompt', 'actor-1')).toStrictEqual(actors[0]);
      expect(await store.findActors({ kind: 'prompt', limit: 10 })).toStrictEqual(actors);
      expect(await store.readJournal(0, 10)).toStrictEqual(journal);
      expect(await store.journalHead()).toBe(2 ** 40);
    });

    test.each([
      ['nothing', ''],
      ['digits', '007'],
      ['quotes', `'"\\ %_ ?`],
      ['line ends', ' a\r\nb\n'],
      ['a NUL', 'a\0b'],
      ['other scripts', '\uFEFFé e\u0301 手 ✋🏽 \u202E'],
      ['loose JSON', '{ "b": 1.0, "a": 1e3, "a": 2 }'],
    ])('text that holds %s is kept and matched exactly', async (_, text) => {
      const row = actor(1, { id: text, snapshot: text, timers: text, state: text, session: text, key: text });
      const noted = entry(1, { id: text, session: text, event: text, by: text, detail: text });
      const store = await storeWith({
        actors: [row, actor(2, { id: 'a', state: 'a', session: 'a', key: 'a' })],
        payloads: [payload(text, text, { id: text })],
        journal: [noted],
      });
      expect(await store.getActor('prompt', text)).toEqual(row);
      expect(await store.getPayload('prompt', text, text)).toBe(text);
      expect(await store.readJournal(0, 1)).toEqual([noted]);
      for (const filter of [
        { keys: [text] },
        { keys: [text, 'x'] },
        { states: [text, 'x'] },
        { session: text },
      ]) {
        expect(await store.findActors({ kind: 'prompt', ...filter, limit: 10 })).toEqual([row]);
      }
    });

    test('a payload of several megabytes comes back whole', async () => {
      const text = '手0123456789'.repeat(400_000);
      const store = await storeWith({ actors: [actor(1)], payloads: [payload('input', text)] });
      expect((await store.getPayload('prompt', 'actor-1', 'input')) === text).toBe(true);
    });

    test.each([
      ['keeps its key', 'old'],
      ['changes its key', 'new'],
      ['loses its key', null],
    ])('an actor that %s is replaced, and found only by its new values', async (_, key) => {
      const store = await storeWith({ actors: [actor(1, { session: 'a', key: 'old', dueAt: 5 })] });
      const next = actor(1, { version: 2, snapshot: '{}', timers: '[1]', state: 'done', session: 'b', key });
      await commit(store, { actors: [next] });
      const count = (filter) => store.countActors({ kind: 'prompt', ...filter });
      expect(await store.findActors({ kind: 'prompt', limit: 10 })).toEqual([next]);
      expect(await count({ states: ['done'], session: 'b' })).toBe(1);
      expect(await count({ states: ['pending'] })).toBe(0);
      expect(await count({ session: 'a' })).toBe(0);
      expect(await count({ keys: ['old'] })).toBe(key === 'old' ? 1 : 0);
      expect(await store.soonestTimers(1)).toEqual([]);
    });

    test('a replaced actor keeps its place in the order', async () => {
      const store = await storeWith({ actors: [actor(1), actor(2)] });
      await commit(store, { actors: [actor(3, { id: 'actor-1', state: 'done' })] });
      expect(await store.findActors({ kind: 'prompt', limit: 10 })).toEqual([
        actor(1, { state: 'done', changedSeq: 3 }),
        actor(2),
      ]);
    });

    test('actors of two kinds may share an id, and each keeps its own payloads', async () => {
      const grant = actor(2, { kind: 'grant', id: 'actor-1' });
      const store = await storeWith({
        actors: [actor(1), grant],
        payloads: [payload('input', 'a'), payload('result', 'b'), payload('input', 'c', { kind: 'grant' })],
      });
      await commit(store, { payloads: [payload('input', 'edited')] });
      expect(await store.getActor('grant', 'actor-1')).toEqual(grant);
      expect(await store.getPayload('prompt', 'actor-1', 'input')).toBe('edited');
      expect(await store.getPayload('prompt', 'actor-1', 'result')).toBe('b');
      expect(await store.getPayload('grant', 'actor-1', 'input')).toBe('c');
      expect(await store.getPayload('grant', 'actor-1', 'result')).toBeUndefined();
    });

    test('timers come soonest first, across kinds, with ties in order of creation', async () => {
      const store = await storeWith({
        actors: [
          actor(1, { dueAt: 30 }),
          actor(2),
          actor(5, { id: 'a', dueAt: 20 }),
          actor(3, { id: 'z', dueAt: 20 }),
          actor(4, { kind: 'grant', dueAt: 0.5 }),
        ],
      });
      expect(await store.soonestTimers(3)).toStrictEqual([
        { kind: 'grant', id: 'actor-4', dueAt: 0.5 },
        { kind: 'prompt', id: 'z', dueAt: 20 },
        { kind: 'prompt', id: 'a', dueAt: 20 },
      ]);
      expect(await store.soonestTimers(64)).toHaveLength(4);
      expect(await store.soonestTimers(1, ['grant', 'kettle'])).toMatchObject([{ id: 'z' }]);
    });

    test("one actor's history is read from a range of the journal", async () => {
      const others = [entry(3, { id: 'actor-2' }), entry(4, { kind: 'grant' })];
      const store = await storeWith({ journal: [entry(1), entry(2), ...others, entry(5), entry(6)] });
      const history = await store.readHistory({ kind: 'prompt', id: 'actor-1' }, { after: 1, through: 5 });
      expect(history).toEqual([entry(2), entry(5)]);
    });

    test('the journal is read in pages from a cursor', async () => {
      const store = await storeWith({ journal: [entry(1), entry(2), entry(3)] });
      await commit(store, { journal: [entry(4)] });
      expect(await store.readJournal(1, 2)).toEqual([entry(2), entry(3)]);
      expect(await store.readJournal(3, 2)).toEqual([entry(4)]);
      expect(await store.readJournal(4, 2)).toEqual([]);
      expect(await store.journalHead()).toBe(4);
    });
  });

  describe('queries', () => {
    const actors = [
      actor(4, { id: 'a%c', state: 'denied', session: 'two', key: 'y' }),
      actor(1, { id: 'abc', state: 'running', session: 'one', key: 'x' }),
      actor(2, { id: 'ab✋🏽', state: 'pending', session: 'one', key: 'y' }),
      actor(3, { id: 'ABC', state: 'running.leased', session: 'two', key: 'x' }),
      actor(5, { id: 'ab', state: 'pending', session: 'one', key: 'x', kind: 'grant' }),
      actor(6, { id: 'ab', state: 'pending' }),
      actor(7, { id: 'ac', state: 'denied', session: 'one', key: 'x' }),
    ];

    test.each([
      [{}, [1, 2, 3, 4, 6, 7]],
      [{ kind: 'grant' }, [5]],
      [{ kind: 'kettle' }, []],
      [{ kind: undefined, createdAfter: 3 }, [4, 5, 6, 7]],
      [{ createdAfter: 3 }, [4, 6, 7]],
      [{ states: ['running'] }, [1]],
      [{ states: ['pending', 'denied', 'pending'] }, [2, 4, 6, 7]],
      [{ states: ['pending', 'denied'], createdAfter: 2 }, [4, 6, 7]],
      [{ states: [] }, []],
      [{ session: 'one' }, [1, 2, 7]],
      [{ session: '' }, []],
      [{ session: 'one', states: ['denied', 'pending'] }, [2, 7]],
      [{ keys: ['x'] }, [1, 3, 7]],
      [{ keys: ['y', 'x', 'z'] }, [1, 2, 3, 4, 7]],
      [{ keys: ['x', 'y'], states: ['denied', 'running'] }, [1, 4, 7]],
      [{ keys: [] }, []],
      [{ idPrefix: 'ab' }, [1, 2, 6]],
      [{ idPrefix: 'AB' }, [3]],
      [{ idPrefix: 'a%' }, [4]],
      [{ idPrefix: 'a_' }, []],
      [{ idPrefix: 'a*' }, []],
      [{ idPrefix: '' }, [1, 2, 3, 4, 6, 7]],
      [{ idPrefix: 'a', keys: ['x'], session: 'one', states: ['denied', 'running'], createdAfter: 1 }, [7]],
    ])('%j finds and counts %j', async (conditions, expected) => {
      const store = await storeWith({ actors });
      const filter = { kind: 'prompt', ...conditions };
      const find = async (order) =>
        (await store.findActors({ ...filter, ...order })).map((a) => a.createdSeq);
      expect(await find({ limit: 10 })).toEqual(expected);
      expect(await find({ limit: 2 })).toEqual(expected.slice(0, 2));
      expect(await find({ limit: 2, newestFirst: true })).toEqual(expected.toReversed().slice(0, 2));
      expect(await find({ limit: 0 })).toEqual([]);
      expect(await store.countActors(filter)).toBe(expected.length);
    });

    test('a list may hold more keys than a statement has parameters', async () => {
      const store = await storeWith({ actors });
      const keys = [...Array.from({ length: 70_000 }, (_, n) => `key-${n}`), 'y'];
      expect(await store.countActors({ kind: 'prompt', keys })).toBe(2);
    });
  });

  describe('lines', () => {
    const main = { kind: 'prompt', group: 'main' };
    const actors = [
      actor(1, { group: 'main', rank: 0, lane: 'a' }),
      actor(2, { group: 'main', rank: 5, lane: '' }),
      actor(3, { group: 'main', state: 'denied' }),
      actor(4, { group: 'other', rank: 9, lane: 'a' }),
      actor(5, { group: 'main', rank: 5, lane: 'a' }),
      actor(6, { group: 'main', rank: -1, lane: 'a' }),
    ];
    const seqs = async (rows) => (await rows).map(({ createdSeq }) => createdSeq);

    test('are listed once each, by kind', async () => {
      const store = await storeWith({
        actors: [
          actor(1, { group: 'b' }),
          actor(2, { group: 'a' }),
          actor(3, { group: 'b', state: 'denied' }),
          actor(4),
          actor(5, { kind: 'task', group: 'c' }),
        ],
      });
      expect((await store.groupsOf('prompt')).toSorted()).toEqual(['a', 'b']);
    });

    test('go by rank and then by age, within a group or one of its lanes', async () => {
      const store = await storeWith({ actors });
      expect(await seqs(store.firstInLine(main, 10))).toEqual([2, 5, 1, 6]);
      expect(await seqs(store.firstInLine({ ...main, lane: 'a' }, 2))).toEqual([5, 1]);
      expect(await seqs(store.firstInLine({ ...main, lane: '' }, 10))).toEqual([2]);
    });

    test('lose an actor whose rank goes, though it stays in its group', async () => {
      const store = await storeWith({ actors });
      await commit(store, { actors: [actor(2, { group: 'main', state: 'denied' })] });
      expect(await seqs(store.firstInLine(main, 1))).toEqual([5]);
      expect(await seqs(store.findActors({ ...main, states: ['denied'], limit: 10 }))).toEqual([2, 3]);
      expect(await store.countActors(main)).toBe(5);
    });
  });

  describe('pages', () => {
    const group = { kind: 'prompt', group: 'main', states: ['pending', 'denied'] };
    const actors = [
      actor(1, { group: 'main', changedSeq: 9, rank: 0 }),
      actor(2, { group: 'main', changedSeq: 6, state: 'denied' }),
      actor(3, { group: 'main', changedSeq: 8, rank: -1 }),
      actor(4, { group: 'main', changedSeq: 7, rank: 0 }),
      actor(5, { group: 'other', rank: 5 }),
      actor(10, { group: 'main', changedSeq: 10 }),
    ];
    const seqs = async (rows) => (await rows).map(({ createdSeq }) => createdSeq);

    test('go backwards from any actor', async () => {
      const store = await storeWith({ actors });
      for (const filter of [group, { kind: 'prompt' }]) {
        const query = { ...filter, newestFirst: true, createdBefore: 4, limit: 2 };
        expect(await seqs(store.findActors(query))).toEqual([3, 2]);
        expect(await store.countActors({ ...filter, createdAfter: 1, createdBefore: 4 })).toBe(2);
      }
    });

    test('go by rank, with the unranked last, or by the latest change', async () => {
      const store = await storeWith({ actors });
      const sorted = (by, after, limit = 9) => seqs(store.sortActors({ ...group, by, after, limit }));
      expect(await sorted('rank')).toEqual([1, 4, 3, 2, 10]);
      expect(await sorted('rank', { value: 0, createdSeq: 1 }, 2)).toEqual([4, 3]);
      expect(await sorted('rank', { value: UNRANKED, createdSeq: 2 })).toEqual([10]);
      expect(await sorted('changedSeq')).toEqual([10, 1, 3, 4, 2]);
      expect(await sorted('changedSeq', { value: 8, createdSeq: 3 })).toEqual([4, 2]);
    });
  });

  describe('audiences', () => {
    const odd = `"{a,b}" \\ $json$ %s \u0001 é`;
    const actors = [
      actor(1, { audience: ['a'] }),
      actor(2, { audience: ['b', odd] }),
      actor(3),
      actor(4, { audience: ['a', 'b'] }),
      actor(5, { audience: ['ab'] }),
      actor(6, { lane: 'c' }),
      actor(7, { lane: 'c', group: 'main', rank: 0 }),
    ];
    const seqs = async (rows) => (await rows).map(({ createdSeq }) => createdSeq);
    const find = (store, names, page) => store.findByAudience(names, { createdAfter: 0, limit: 9, ...page });

    test('give each actor once, oldest first, a page at a time', async () => {
      const store = await storeWith({ actors });
      expect(await seqs(find(store, ['b', 'a']))).toEqual([1, 2, 4]);
      expect(await seqs(find(store, ['b', 'a'], { createdAfter: 1, limit: 1 }))).toEqual([2]);
      expect(await seqs(find(store, ['c', 'ab']))).toEqual([5, 6]);
      expect(await find(store, [odd])).toEqual([actor(2)]);
      expect(await find(store, [])).toEqual([]);
    });

    test('are replaced by a write that has one, and kept by a write that has none', async () => {
      const store = await storeWith({ actors });
      await commit(store, { actors: [actor(1, { audience: [] }), actor(2, { audience: ['a'] }), actor(4)] });
      expect([await seqs(find(store, ['a'])), await seqs(find(store, ['b']))]).toEqual([[2, 4], [4]]);
    });
  });

  describe('transactions', () => {
    test('a transaction reads what was committed, and the store can be read meanwhile', async () => {
      const store = await storeWith({
        actors: [actor(1, { dueAt: 9 })],
        payloads: [payload('input', 'a')],
        journal: [entry(1)],
      });
      for (const reader of [await store.begin(), store]) {
        expect(await reader.getActor('prompt', 'actor-1')).toEqual(actor(1, { dueAt: 9 }));
        expect(await reader.findActors({ kind: 'prompt', limit: 5 })).toEqual([actor(1, { dueAt: 9 })]);
        expect(await reader.countActors({ kind: 'prompt' })).toBe(1);
        expect(await reader.soonestTimers(5)).toEqual([{ kind: 'prompt', id: 'actor-1', dueAt: 9 }]);
        expect(await reader.getPayload('prompt', 'actor-1', 'input')).toBe('a');
        expect(await reader.readJournal(0, 5)).toEqual([entry(1)]);
        expect(await reader.journalHead()).toBe(1);
      }
    });

    test.each([
      ['reuses a journal number', { journal: [entry(2), entry(1)] }],
      ['gives two actors one createdSeq', { actors: [actor(2), actor(1, { id: 'other' })] }],
    ])('a commit that %s writes nothing, and lets the lock go', async (_, mistake) => {
      const store = await storeWith({ actors: [actor(1)], journal: [entry(1)] });
      const sound = {
        actors: [actor(1, { state: 'done' }), actor(2)],
        payloads: [payload('input', 'a')],
        journal: [entry(2)],
      };
      await expect(commit(store, { ...sound, ...mistake })).rejects.toMatchObject(storeFault);
      expect(await store.findActors({ kind: 'prompt', limit: 5 })).toEqual([actor(1)]);
      expect(await store.getPayload('prompt', 'actor-1', 'input')).toBeUndefined();
      expect(await append(store)).toBe(2);
    });

    test.each(['commit', 'rollback'])('after its %s, a transaction cannot touch the next', async (end) => {
      const store = await storeWith();
      const first = await store.begin();
      await first[end](changes({}));
      const second = await store.begin();
      await first.rollback();
      await expect(first.commit(changes({ actors: [actor(1)] }))).rejects.toMatchObject(storeFault);
      await second.commit(changes({ actors: [actor(2)] }));
      expect(await store.findActors({ kind: 'prompt', limit: 5 })).toEqual([actor(2)]);
    });

    test('after close, everything rejects with closed, except what is safe to repeat', async () => {
      const store = await storeWith();
      const transaction = await store.begin();
      await store.close();
      for (const call of [
        () => store.begin(),
        () => store.getActor('prompt', 'a'),
        () => store.findActors({ kind: 'prompt', limit: 1 }),
        () => store.countActors({ kind: 'prompt' }),
        () => store.soonestTimers(1),
        () => store.getPayload('prompt', 'a', 'input'),
        () => store.readJournal(0, 1),
        () => store.journalHead(),
        () => transaction.journalHead(),
        () => transaction.commit(changes({})),
      ]) {
        await expect(call()).rejects.toMatchObject(closed);
      }
      await transaction.rollback();
      store.listen(() => {})();
      await store.close();
    });
  });
}

/** What a store promises between connections. */
export function sharedStoreContract(createStore) {
  async function twoConnections() {
    const connect = await connector(createStore);
    return [await connect(), await connect()];
  }
  const nextRing = (store) => new Promise((resolve) => store.listen(resolve));

  describe('connections', () => {
    test('a store keeps its id and its rows when it is opened again', async () => {
      const connect = await connector(createStore);
      const first = await connect();
      await commit(first, { actors: [actor(1)], journal: [entry(1)] });
      await first.close();
      const second = await connect();
      expect(second.id).toBe(first.id);
      expect(await second.getActor('prompt', 'actor-1')).toEqual(actor(1));
      expect(await second.journalHead()).toBe(1);
    });

    test('two stores share neither id, rows nor lock', async () => {
      const [[one], [other]] = [await twoConnections(), await twoConnections()];
      await append(one);
      await one.begin();
      expect(other.id).not.toBe(one.id);
      expect(await append(other)).toBe(1);
    });

    test('a store opens and reads while another connection holds the lock', async () => {
      const connect = await connector(createStore);
      const holder = await connect();
      await append(holder);
      await holder.begin();
      expect(await (await connect()).journalHead()).toBe(1);
    });
  });

  describe('the write lock', () => {
    test('a second writer waits with the event loop free, then sees what the first wrote', async () => {
      const [first, second] = await twoConnections();
      const held = await first.begin();
      const begun = vi.fn();
      const waiting = second.begin().finally(begun);
      await nextTurn();
      expect(begun).not.toHaveBeenCalled();
      await held.commit(changes({ journal: [entry(1)] }));
      expect(await (await waiting).journalHead()).toBe(1);
    });

    test.each([
      ['rolls back', (_, transaction) => transaction.rollback()],
      ['closes', (store) => store.close()],
    ])('the lock passes on when its holder %s', async (_, letGo) => {
      const [first, second] = await twoConnections();
      const held = await first.begin();
      const appended = append(second);
      await letGo(first, held);
      expect(await appended).toBe(1);
    });

    test('a wait that is too long ends in store_busy, and the next can succeed', async () => {
      const connect = await connector(createStore);
      const [holder, waiter] = [await connect(), await connect({ busyTimeoutMs: 20 })];
      const held = await holder.begin();
      await expect(waiter.begin()).rejects.toMatchObject({ code: 'store_busy' });
      await held.rollback();
      expect(await append(waiter)).toBe(1);
    });

    test('closing ends a wait for the lock', async () => {
      const [holder, waiter] = await twoConnections();
      await holder.begin();
      const failure = waiter.begin().catch((error) => error);
      await waiter.close();
      expect(await failure).toMatchObject(closed);
    });

    test('a writer that never pauses still lets another in', async () => {
      const [greedy, modest] = await twoConnections();
      const held = await greedy.begin();
      const served = vi.fn();
      const appended = append(modest, { by: 'modest' }).finally(served);
      await held.rollback();
      while (served.mock.calls.length === 0) await append(greedy);
      expect(await greedy.readJournal((await appended) - 1, 1)).toMatchObject([{ by: 'modest' }]);
    });

    test('writers on four connections lose nothing', async () => {
      const connect = await connector(createStore);
      const stores = await Promise.all([connect(), connect(), connect(), connect()]);
      await Promise.all(
        stores.map(async (store) => {
          for (let count = 0; count < 25; count++) await append(store);
        }),
      );
      expect(await stores[0].readJournal(0, 200)).toEqual(
        Array.from({ length: 100 }, (_, n) => entry(n + 1)),
      );
    });
  });

  describe('the bell', () => {
    /** A ring may be lost, as one is while a listener is still connecting. */
    async function commitUntil(writer, ring) {
      const heard = vi.fn();
      void ring.then(heard);
      while (heard.mock.calls.length === 0) {
        await append(writer);
        await nextTurn();
      }
    }

    test("every listener hears of another connection's commit, and can read it", async () => {
      const [writer, reader] = await twoConnections();
      // A ring may also be spurious, so each listens until one brings news.
      const hearNews = () =>
        new Promise((resolve) => {
          const stop = reader.listen(async () => {
            const entries = await reader.readJournal(0, 1).catch(() => []);
            if (entries.length > 0) resolve((stop(), entries));
          });
        });
      const heard = Promise.all([hearNews(), hearNews()]);
      await commitUntil(writer, heard);
      expect(await heard).toEqual([[entry(1)], [entry(1)]]);
    });

    test('a listener that has stopped hears nothing, while a later one does', async () => {
      const [writer, reader] = await twoConnections();
      const stopped = vi.fn();
      reader.listen(stopped)();
      await commitUntil(writer, nextRing(reader));
      expect(stopped).not.toHaveBeenCalled();
    });
  });
}
