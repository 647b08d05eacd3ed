import { expect, test } from 'vitest';
import { Handraise } from '../../src/internal.js';

/** Every page of a list, from its first. */
export async function pagesOf(read) {
  const pages = [await read(undefined)];
  while (pages.at(-1).next) pages.push(await read(pages.at(-1).next));
  return pages.map(({ items }) => items);
}

/** `openRuntime` opens one on the store in question. */
export function listTests(openRuntime) {
  const titlesIn = async (finder, state) =>
    (await pagesOf((cursor) => finder.column('default', state, { cursor, limit: 2 }))).map((tasks) =>
      tasks.map(({ title }) => title).join(''),
    );

  test('Ready is listed in the order of claiming, and Done by what ended last', async () => {
    const { hr } = await openRuntime();
    const finder = await Handraise.finderOf(hr);
    for (const [title, priority] of Object.entries({ a: 0, b: -1, c: 9, d: 0, e: 0 }))
      await hr.board().add({ title, priority });
    await hr.board('other').add({ title: 'x', priority: 99 });
    expect(await titlesIn(finder, 'ready')).toEqual(['ca', 'de', 'b']);

    const attempts = [];
    while (attempts.length < 4) attempts.push((await hr.board().claim({ worker: 'w' })).attempt);
    expect(attempts.map(({ task }) => task.title).join('')).toBe('cade');
    expect(await titlesIn(finder, 'running')).toEqual(['ac', 'de']);
    for (const place of [2, 1, 3, 0]) await attempts[place].complete({ summary: 'Done.' });
    expect(await titlesIn(finder, 'done')).toEqual(['ce', 'ad']);
  });

  test('actors are listed newest first, and one that is added meanwhile moves no page', async () => {
    const { hr } = await openRuntime();
    const finder = await Handraise.finderOf(hr);
    const ids = [];
    for (const title of 'abc') ids.unshift((await hr.board().add({ title })).id);
    await hr.board().cancel(ids[1]);
    const first = await finder.actors('task', { limit: 2 });
    await hr.board().add({ title: 'd' });
    const second = await finder.actors('task', { limit: 2, cursor: first.next });
    expect([...first.items, ...second.items].map(({ id }) => id)).toEqual(ids);
    expect(second.next).toBeUndefined();
    expect(await finder.actors('job', { limit: 2 })).toEqual({ items: [] });
    await expect(finder.actors('task', { limit: 2, cursor: '1; --' })).rejects.toMatchObject({
      code: 'invalid_argument',
    });
  });
}
