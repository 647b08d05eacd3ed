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
