import { expect, onTestFinished, test, vi } from 'vitest';
import { assign, createMachine } from 'xstate';
import { LargeRows } from '../../src/runtime/engine/large-rows.js';
import { openRuntime } from '../support/runtime.js';

const notebook = createMachine({
  id: 'notebook',
  context: { text: 'x'.repeat(5000), pages: 0 },
  on: { turn: { actions: assign({ pages: ({ context }) => context.pages + 1 }) } },
});

test('a large row is checked again only once another process has changed it', async () => {
  const { hr, another } = await openRuntime();
  const { hr: other } = await another();
  const [mine, theirs] = [await hr.actors(notebook).get('n'), await other.actors(notebook).get('n')];
  const recall = vi.spyOn(LargeRows.prototype, 'recall');
  onTestFinished(() => recall.mockRestore());
  const isReadAnew = async (actor) => {
    recall.mockClear();
    await actor.send({ type: 'turn' });
    return recall.mock.results[0].value === recall.mock.calls[0][0];
  };

  await mine.send({ type: 'turn' });
  expect([await isReadAnew(mine), await isReadAnew(theirs), await isReadAnew(mine)]).toEqual([
    false,
    true,
    true,
  ]);
  expect((await hr.snapshots.get('notebook', 'n')).snapshot.context.pages).toBe(4);
});

test('rows are forgotten once they take too much memory together', () => {
  const rows = new LargeRows();
  const rowOf = (id) => ({
    kind: 'notebook',
    id,
    snapshot: 'x'.repeat(512 * 1024),
    timers: 'x'.repeat(512 * 1024),
  });
  const first = rows.keep(rowOf('first'));
  for (let time = 0; time < 10; time++) rows.keep(rowOf('again'));
  expect(rows.recall(rowOf('first'))).toBe(first);

  for (const id of ['a', 'b', 'c']) rows.keep(rowOf(id));
  expect(rows.recall(rowOf('first'))).not.toBe(first);
});
