import { describe, expect, onTestFinished, test } from 'vitest';
import { actor, append, changes, commit, entry, payload } from './rows.js';

/** What every store promises of its upkeep. `open()` gives a connection to an empty store. */
export function upkeepContract(open) {
  async function upkeepOf(some) {
    const store = await open();
    if (some) await commit(store, some);
    const upkeep = await store.openUpkeep();
    onTestFinished(() => upkeep.close());
    return { store, upkeep };
  }
  const two = changes({
    actors: [actor(1), actor(2)],
    payloads: [payload('input', 'a\0\u0001$$'), payload('value', '')],
    journal: [entry(1), entry(2)],
  });

  describe('the search index', () => {
    const range = { after: 0, through: 2 };
    const indexed = (seq, fields) => ({ seq, actor: 1, list: 'a', at: 5, tags: '', words: '', ...fields });
    async function searchOf(entries) {
      const { store, upkeep } = await upkeepOf(two);
      await upkeep.amend(async () => ({ indexing: { entries, range } }));
      const search = await store.openSearch();
      const all = { list: 'a', since: 0, before: { at: 2 ** 50, seq: 0 }, limit: 9 };
      const seqs = async ({ words = [], tags = [], ...query } = {}) => {
        const wanted = [
          ...words.map((text) => [{ field: 'words', text }]),
          ...tags.map((some) => some.map((text) => ({ field: 'tags', text }))),
        ];
        return (await search.find({ ...all, wanted, ...query })).map(({ seq }) => seq);
      };
      return { upkeep, search, seqs };
    }

    test('finds by every word and one of each list of tags, latest first, however far back', async () => {
      const many = Array.from({ length: 10_500 }, (_, n) => indexed(n + 10, { at: 7 + (n % 2), words: 'x' }));
      const { seqs } = await searchOf([
        indexed(1, { at: 6, words: 'x 100% é', tags: '#a#b' }),
        indexed(2, { words: 'x 100 é', tags: '#a' }),
        indexed(3, { words: 'x é', tags: '#c' }),
        indexed(4, { list: 'b', words: 'é' }),
        indexed(5, { list: '', words: 'é' }),
        ...many,
      ]);
      expect(await seqs({ words: ['é'] })).toEqual([1, 3, 2]);
      expect(await seqs({ words: ['é', '0%'] })).toEqual([1]);
      expect(await seqs({ words: ['1_0'] })).toEqual([]);
      expect(await seqs({ tags: [['#a'], ['#b', '#c']] })).toEqual([1]);
      expect(await seqs({ words: ['é'], since: 6 })).toEqual([1]);
      expect(await seqs({ before: { at: 5, seq: 3 } })).toEqual([2]);
      const all = await seqs({ words: ['x'], limit: 20_000 });
      expect([all.length, new Set(all).size, all[0]]).toEqual([10_503, 10_503, 10_509]);
    });

    test('takes no entry of an actor that has changed or gone, and loses those of one that is pruned', async () => {
      const { upkeep, seqs } = await searchOf([
        indexed(1, { changedSeq: 1 }),
        indexed(2, { actor: 2 }),
        indexed(3, { changedSeq: 7 }),
        indexed(4, { actor: 9 }),
      ]);
      expect(await seqs()).toEqual([2, 1]);
      await upkeep.amend(async () => ({ emptiedActors: [actor(1)] }));
      expect(await seqs()).toEqual([2]);
      await upkeep.amend(async () => ({ removedActors: [actor(2)] }));
      expect(await seqs()).toEqual([]);
    });

    test('knows only a range of the journal that has no gap', async () => {
      const { upkeep, search } = await searchOf([]);
      const after = async (more) => {
        await upkeep.amend(async () => ({ indexing: { entries: [], range: more } }));
        return search.indexed();
      };
      expect(await after({ after: 3, through: 9 })).toEqual(range);
      expect(await after({ after: 2, through: 4 })).toEqual({ after: 0, through: 4 });
      expect(await after({ after: 1, through: 3 })).toEqual({ after: 0, through: 4 });
      expect(await search.readJournalBack(5, 9)).toEqual([entry(2), entry(1)]);
    });
  });

  describe('upkeep', () => {
    test('a view has whole actors, and does not move or hold a writer up', async () => {
      const { store, upkeep } = await upkeepOf(two);
      await upkeep.view(async (view) => {
        await commit(store, { actors: [actor(1, { state: 'later' }), actor(3)], journal: [entry(3)] });
        expect(await view.wholeActors(0)).toEqual([
          { ...actor(1), payloads: { input: 'a\0\u0001$$', value: '' } },
          { ...actor(2), payloads: {} },
        ]);
        expect(await view.wholeActors(2)).toEqual([]);
        expect(await view.journalHead()).toBe(2);
      });
    });

    test('a page ends after a large actor', async () => {
      const { upkeep } = await upkeepOf({ ...two, payloads: [payload('input', 'x'.repeat(4.2e6))] });
      expect(await upkeep.view(async (view) => (await view.wholeActors(0)).length)).toBe(1);
    });

    test('what is removed is gone for a writer that knew it, and its numbers are not used again', async () => {
      const { store, upkeep } = await upkeepOf(two);
      await upkeep.amend(async () => ({ removedActors: [actor(1)], removedEntries: [1, 2] }));
      const transaction = await store.begin();
      expect(await transaction.getActor('prompt', 'actor-1')).toBeUndefined();
      await transaction.commit(changes({ actors: [actor(1)] }));
      expect(await store.getPayload('prompt', 'actor-1', 'input')).toBeUndefined();
      expect(await store.readJournal(0, 9)).toEqual([]);
      expect(await append(store)).toBe(3);
    });

    test('an emptied actor stays without its payloads', async () => {
      const { store, upkeep } = await upkeepOf(two);
      await upkeep.amend(async () => ({ emptiedActors: [actor(1)] }));
      expect(await store.getActor('prompt', 'actor-1')).toEqual(actor(1));
      expect(await store.getPayload('prompt', 'actor-1', 'input')).toBeUndefined();
    });

    test('a removed actor takes up no place in the page of its audience', async () => {
      const { store, upkeep } = await upkeepOf({ actors: [1, 2].map((n) => actor(n, { audience: ['a'] })) });
      await upkeep.amend(async () => ({ removedActors: [actor(1)] }));
      expect(await store.findByAudience(['a'], { createdAfter: 0, limit: 1 })).toEqual([actor(2)]);
    });

    test('the counts follow whatever is loaded, committed and removed', async () => {
      const { store, upkeep } = await upkeepOf();
      const counts = async () =>
        (await store.countStates()).map(({ kind, state, actors }) => `${kind} ${state} ${actors}`).sort();
      await upkeep.load((draft) => draft.write(two).then(() => 2));
      expect(await counts()).toEqual(['prompt pending 2']);
      await commit(store, {
        actors: [actor(1, { state: 'done' }), actor(2, { key: 'new' }), actor(3), actor(4, { kind: 'task' })],
      });
      expect(await counts()).toEqual(['prompt done 1', 'prompt pending 2', 'task pending 1']);
      await upkeep.amend(async () => ({ removedActors: [actor(1), actor(3)] }));
      expect(await counts()).toEqual(['prompt done 0', 'prompt pending 1', 'task pending 1']);
    });

    test('an amendment that fails removes nothing', async () => {
      const { store, upkeep } = await upkeepOf(two);
      const clash = { removedActors: [actor(1)], changes: changes({ journal: [entry(2)] }) };
      await expect(upkeep.amend(async () => clash)).rejects.toMatchObject({ code: 'store_failed' });
      expect(await store.getActor('prompt', 'actor-1')).toEqual(actor(1));
    });

    test('a load is seen only once it is whole, even by a writer that knew the store empty', async () => {
      const { store, upkeep } = await upkeepOf();
      const pending = async () => {
        const transaction = await store.begin();
        return transaction.countActors({ kind: 'prompt', states: ['pending'] }).finally(transaction.rollback);
      };
      expect(await pending()).toBe(0);
      await upkeep.load(async (draft) => {
        await draft.write({ ...two, journal: [entry(1)] });
        expect(await draft.getActor('prompt', 'actor-1')).toEqual(actor(1));
        expect(await store.getActor('prompt', 'actor-1')).toBeUndefined();
        return 7;
      });
      expect(await pending()).toBe(2);
      expect(await store.getPayload('prompt', 'actor-1', 'input')).toBe('a\0\u0001$$');
      expect(await append(store)).toBe(8);
    });

    test('a load that throws leaves the store empty, and a used store takes none', async () => {
      const { store, upkeep } = await upkeepOf();
      const cutOff = new Error('Cut off.');
      await expect(upkeep.load((draft) => draft.write(two).then(() => Promise.reject(cutOff)))).rejects.toBe(
        cutOff,
      );
      expect(await store.countActors({ kind: 'prompt' })).toBe(0);
      expect(await append(store)).toBe(1);
      await expect(upkeep.load(async () => 0)).rejects.toMatchObject({ code: 'store_not_empty' });
    });
  });
}
