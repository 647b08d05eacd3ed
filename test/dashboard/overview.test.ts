import { expect, onTestFinished, test, vi } from 'vitest';
import { rowOf } from '../../src/dashboard/view/inbox-item.js';
import { Overview } from '../../src/server/overview.js';
import { Viewer } from '../../src/server/viewer.js';
import { openRuntime } from '../support/runtime.js';

function follow(hr, mostRows) {
  const left = new AbortController();
  const updates = new Overview(hr, new Viewer(hr), rowOf, { mostRows }).updates(left.signal);
  onTestFinished(() => (left.abort(), updates.return()));
  return async () => (await updates.next()).value;
}

const titlesOf = ({ items }) => items.map(({ title }) => title);

test('after the snapshot, what changed comes in one batch, and the inbox is not read again', async () => {
  const { hr, session } = await openRuntime();
  const old = await session.raise({ title: 'Old' });
  const inbox = vi.spyOn(hr, 'inbox');
  const next = follow(hr);
  expect(await next()).toMatchObject({ isSnapshot: true, items: [{ id: old.id, want: 'approval' }] });

  await hr.prompts.deny(old.id);
  await session.raise({ title: 'New' });
  await hr.prompts.deny((await session.raise({ title: 'Brief' })).id);
  await hr.board().block((await hr.board().add({ title: 'Stuck' })).id, { reason: 'Why?' });

  const update = await next();
  expect(titlesOf(update)).toEqual(['New', 'Stuck']);
  expect(update.gone).toEqual([old.id]);
  expect(update.touched).toEqual(expect.arrayContaining([`prompt/${old.id}`, 'column:blocked/default']));
  expect(inbox).toHaveBeenCalledOnce();
});

test('the list has a bound, and what had no room comes in when it has drained', async () => {
  const { hr, session } = await openRuntime();
  for (const title of ['a', 'b', 'c']) await session.raise({ title });
  const next = follow(hr, 2);
  const snapshot = await next();
  expect([titlesOf(snapshot), snapshot.hasMore]).toEqual([['a', 'b'], true]);

  for (const { id } of snapshot.items) await hr.prompts.deny(id);
  expect((await next()).gone).toHaveLength(2);
  const refill = await next();
  expect([titlesOf(refill), refill.hasMore]).toEqual([['c'], false]);
});

test('a row is small whatever its prompt holds', async () => {
  const { hr, session } = await openRuntime();
  await session.raise({ title: 'T'.repeat(4000), tool: 'Bash', input: { command: 'x'.repeat(1e6) } });
  expect(JSON.stringify(await follow(hr)()).length).toBeLessThan(1000);
});

test('a task that is blocked for another reason asks another question', async () => {
  const { hr } = await openRuntime();
  const { id } = await hr.board().add({ title: 'Stuck' });
  await hr.board().block(id, { reason: 'One' });
  const next = follow(hr);
  const [before] = (await next()).items;
  await hr.board().unblock(id);
  await hr.board().block(id, { reason: 'Two' });
  const [after] = (await next()).items;
  expect(after.id).toBe(id);
  expect(after.question).not.toBe(before.question);
});

test('a task that recovers by itself has no row, until its recoveries are spent', async () => {
  const { hr, clock } = await openRuntime();
  const board = hr.board();
  const { id } = await board.add({ title: 'Fails' });
  const next = follow(hr);
  await next();
  const failUntilBlocked = async () => {
    while (!(await board.get(id)).block) await (await board.claim({ worker: 'w' })).attempt.fail();
    return (await board.get(id)).block.kind;
  };
  while ((await failUntilBlocked()) === 'breaker') {
    expect((await next()).items).toEqual([]);
    await clock.advance(24 * 3600_000);
  }
  expect((await next()).items).toMatchObject([{ id, want: 'blocked' }]);
});
