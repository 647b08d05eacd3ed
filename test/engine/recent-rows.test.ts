import { setImmediate as nextTurn } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test, vi } from 'vitest';
import { assign, createMachine } from 'xstate';
import { revive } from '../../src/runtime/actors/steps/machine-step.js';
import { RecentRows } from '../../src/runtime/engine/recent-rows.js';
import { openRuntime } from '../support/runtime.js';

const notebook = createMachine({
  id: 'notebook',
  context: { text: 'x'.repeat(5000), pages: 0 },
  on: { turn: { actions: assign({ pages: ({ context }) => context.pages + 1 }) } },
});

test('a large row is parsed again only once another process has changed it', async () => {
  const { hr, another } = await openRuntime();
  const mine = await hr.actors(notebook).get('n');
  // By the end of this, the reader of the journal has started, and had its own look.
  await mine.send({ type: 'turn' });
  const parse = vi.spyOn(JSON, 'parse');
  const isParsedByTurn = async () => {
    parse.mockClear();
    await mine.send({ type: 'turn' });
    // Only the stored text has the children in it.
    return parse.mock.calls.some(([text]) => /"pages":.*"children":/.test(text));
  };
  expect([await isParsedByTurn(), await isParsedByTurn()]).toEqual([false, false]);

  const { hr: other } = await another();
  await (await other.actors(notebook).get('n')).send({ type: 'turn' });
  await other.close();
  expect(await isParsedByTurn()).toBe(true);
  expect(mine.getSnapshot().context.pages).toBe(5);
});

test('the children that a kept row shares do not keep their tree in memory', async () => {
  setFlagsFromString('--expose-gc');
  const collectGarbage = runInNewContext('gc');
  const children = { page: { name: 'page', kind: 'page', id: '1' } };
  const reviveInNewTree = () => {
    const refs = { to: () => ({ refs }) };
    const saved = { status: 'active', value: {}, context: {}, children };
    expect(revive({ machine: notebook }, saved, refs).children.page.refs).toBe(refs);
    return new WeakRef(refs);
  };
  const tree = reviveInNewTree();
  // A weak reference holds its target until the end of the turn.
  await nextTurn();
  collectGarbage();
  expect(tree.deref()).toBeUndefined();
  expect(children).toHaveProperty('page');
});

const rowOf = (id, characters) => ({
  kind: 'notebook',
  id,
  snapshot: 'x'.repeat(characters / 2),
  timers: 'x'.repeat(characters / 2),
});

test('rows are forgotten once they take too much memory together', () => {
  const rows = new RecentRows();
  const largeRow = (id) => rowOf(id, 1024 * 1024);
  const first = rows.keepIfLarge(largeRow('first'));
  for (let time = 0; time < 10; time++) rows.keepIfLarge(largeRow('again'));
  expect(rows.recall(largeRow('first'))).toBe(first);

  for (const id of ['a', 'b', 'c']) rows.keepIfLarge(largeRow(id));
  expect(rows.recall(largeRow('first'))).not.toBe(first);
});

test('a decoded actor is given only for the same row, and is forgotten among too many', () => {
  const rows = new RecentRows();
  const actor = { row: rowOf('first', 10) };
  rows.keepDecoded(actor);
  expect(rows.decoded(rowOf('first', 10))).toBe(actor);
  expect(rows.decoded(rowOf('first', 12))).toBeUndefined();

  for (let id = 0; id < 2000; id++) rows.keepDecoded({ row: rowOf(`${id}`, 10) });
  expect(rows.decoded(rowOf('first', 10))).toBeUndefined();
});
