import { expect, test } from 'vitest';
import { openFaultyRuntime } from '../support/faulty-runtime.js';
import { withBoard } from './support.js';

const range = (length, item) => Array.from({ length }, (_, n) => item(n));

const chain = (name, length) =>
  range(length, (n) => ({ title: `${name}${n}`, after: n === 0 ? [] : [`${name}${n - 1}`] }));

/**
 * What the work on a large board costs, in counts. `openStore` gives a store, and `reads`, the number of times
 * that it has been asked anything, where reads that are made side by side count once.
 */
export function testLargeBoards(openStore) {
  async function openLargeBoard() {
    const { store, reads } = await openStore();
    const cost = {};
    let readsAtLock;
    const counting = {
      ...store,
      begin: (wish) => store.begin(wish).finally(() => (readsAtLock = reads())),
    };
    const runtime = await openFaultyRuntime({ store: counting });
    runtime.world.beforeCommit = (changes) => {
      cost.lockedReads = reads() - readsAtLock;
      cost.steps = changes.journal.length;
      cost.bytes = JSON.stringify(changes).length;
    };
    return { ...withBoard(runtime), cost };
  }

  test('a plan takes a step for each task, and a parent tells its many children in one commit', async () => {
    const { board, claim, cost } = await openLargeBoard();
    const after = range(10, (n) => `parent${n}`);
    await board.load({ tasks: after.slice(0, 5).map((title) => ({ title })) });
    const tasks = [
      ...after.map((title) => ({ title })),
      ...range(300, (n) => ({ title: `child${n}`, after })),
    ];
    await board.load({ tasks });
    expect(cost.steps).toBe(tasks.length);
    expect(cost.lockedReads).toBeLessThan(20);

    for (let left = after.length; left > 0; left--) await (await claim()).complete();
    expect(cost.steps).toBe(301);
    expect(cost.lockedReads).toBeLessThan(20);
    expect(await board.counts()).toMatchObject({ done: 10, ready: 300 });
  });

  test('a link at the end of a long chain reads little under the lock, and still finds a circle', async () => {
    const { board, cost } = await openLargeBoard();
    await board.load({ tasks: [...chain('a', 200), ...chain('b', 200)] });
    expect((await board.link('b0', { after: 'a199' })).status).toBe('recorded');
    expect(cost.lockedReads).toBeLessThan(20);
    await expect(board.link('a0', { after: 'b199' })).rejects.toMatchObject({
      code: 'cycle',
      message: expect.stringMatching(/"a0" after "b199" after "b198" .* 390 more .* "a1" after "a0"/),
    });
  });

  test('of two links that would close a long circle between them, one is refused', async () => {
    const { board } = await openLargeBoard();
    await board.load({ tasks: [...chain('a', 40), ...chain('b', 40)] });
    const links = [board.link('b0', { after: 'a39' }), board.link('a0', { after: 'b39' })];
    const ends = (await Promise.allSettled(links)).map(({ value, reason }) => value?.status ?? reason.code);
    expect(ends.toSorted((a, b) => a.localeCompare(b))).toEqual(['cycle', 'recorded']);
  });

  test('the last comment writes no more than the first, and a claim reads them all', async () => {
    const { board, add, claim, cost } = await openLargeBoard();
    await add('a');
    const texts = range(500, (n) => `Comment ${n}. ${'Words. '.repeat(100)}`);
    await board.comment('a', texts[0]);
    const first = cost.bytes;
    await Promise.all(texts.slice(1, -1).map((text) => board.comment('a', text)));
    await board.comment('a', texts.at(-1));
    expect(cost.bytes).toBeLessThan(first * 1.1);
    await expect(board.comment('a', 'One more.')).rejects.toMatchObject({ code: 'limit_exceeded' });

    expect((await claim()).task.comments.map(({ text }) => text)).toEqual(texts);
    expect(cost.lockedReads).toBeLessThan(20);
  });
}
