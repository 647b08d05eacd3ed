import { EventEmitter, once } from 'node:events';
import { expect, test } from 'vitest';
import { openBoard, SECOND } from '../board/support.js';
import { diskFull, journals, openFaultyRuntime } from '../support/faulty-runtime.js';
import { ITEMS } from '../support/inbox-items.js';
import { deferred, eventWith, history, opened, openRuntime } from '../support/runtime.js';

/** A handler that keeps what it gets. */
function phone(react = () => {}) {
  const [got, bell] = [[], new EventEmitter()];
  return {
    got,
    handler: (item, context) => {
      got.push({ ...item, ...context });
      bell.emit('ring');
      return react(item);
    },
    rung: async (times) => {
      while (got.length < times) await once(bell, 'ring');
      return got[times - 1];
    },
  };
}

const hang = () => new Promise(() => {});
const reaches = (hr, to, after) => eventWith(hr, { kind: 'notification', to }, after);

test('items raised earlier and later are sent once between two senders, and not again by a third', async () => {
  const { hr, session, another } = await openRuntime();
  const raise = (from) => Promise.all([0, 1, 2, 3, 4].map((n) => session.raise({ title: `${from + n}` })));
  const { handler, got, rung } = phone();
  await raise(0);
  const notifiers = [hr.notify({ handler }), (await another()).hr.notify({ handler })];
  await rung(5);
  await raise(5);
  await rung(10);
  for (const notifier of notifiers) await notifier.stop();
  await (await another()).hr.notify({ handler }).stop();

  expect(got.map(({ title }) => title).toSorted((a, b) => a - b)).toEqual('0123456789'.split(''));
});

test('what was answered, expired or allowed by a rule meanwhile is not sent', async () => {
  const { hr, session, clock } = await openRuntime({ config: { rules: [{ allow: 'read' }] } });
  await hr.prompts.approve((await session.raise({ title: 'Answered' })).id);
  await session.raise({ title: 'Expired', expiresIn: '1s' });
  await session.raise({ title: 'Allowed', tool: 'read' });
  await session.raise({ title: 'Waiting' });
  clock.step(SECOND);
  const { handler, got } = phone();

  await hr.notify({ handler }).stop();

  expect(got).toMatchObject([{ title: 'Waiting', state: 'pending', link: null }]);
});

test('a task that comes back is new again, even unseen and in the same words, and a comment is no news', async () => {
  const { hr, board, add, claim } = await openBoard();
  const { handler, got } = phone();
  const look = () => hr.notify({ handler }).stop();
  const { id } = await add('one');
  await board.block(id, { reason: 'Wait.' });
  await look();
  await board.comment(id, 'Soon.');
  await look();
  await board.unblock(id);
  await board.block(id, { reason: 'Wait.' });
  await look();
  await board.unblock(id);
  await (await claim()).requestReview();
  await look();

  expect(
    got.map(({ state, notificationId, commands }) => [state, notificationId, Object.keys(commands)]),
  ).toEqual([
    ['blocked', `task-${id}-1`, ['unblock']],
    ['blocked', `task-${id}-2`, ['unblock']],
    ['review', `task-${id}-3`, ['accept', 'requestChanges']],
  ]);
});

test.for([
  { call: 'that anyone may approve', offered: ['approve', 'unblock'] },
  { call: 'that has approvers', approvers: { group: 'leads' }, offered: ['unblock'] },
])('a task that missed a call $call offers $offered', async ({ approvers, offered }) => {
  const { hr, add, claim } = await openBoard();
  const { handler, got } = phone();
  const { session } = await add('one');
  const attempt = await claim();
  await hr.session(session).raise({ title: 'Refund?', tool: 'refund', approvers });
  await attempt.complete();

  await hr.notify({ handler }).stop();

  expect(got.map(({ state, commands }) => [state, Object.keys(commands)])).toEqual([['blocked', offered]]);
});

test('the command that approves an edited input names it, as it must', async () => {
  const { hr, session } = await openRuntime();
  const { handler, got } = phone();
  const approvers = { people: ['fay', 'gus'], count: 2 };
  const { id } = await session.raise({ title: 'Refund?', input: 900, approvers });
  await hr.prompts.approve(id, { by: 'fay', input: 90 });

  await hr.notify({ handler }).stop();

  expect(got[0].commands.approve).toContain(`--digest=${(await hr.prompts.get(id)).digest}`);
});

test('a call whose runner dies is sent again, as unknown', async () => {
  const { hr, session, home, clock } = await openFaultyRuntime();
  const sender = await openFaultyRuntime({ home, clock });
  const { handler, got } = phone();
  const running = deferred();
  const { id, outcome } = await opened((onOpen) =>
    session.guard({ tool: 'pay', input: {}, key: 'k', onOpen }, () => (running.resolve(), hang())),
  );
  outcome.catch(() => {});
  await sender.hr.notify({ handler }).stop();
  await hr.prompts.approve(id);
  await running.promise;

  sender.world.verdict = 'gone';
  await sender.hr.notify({ handler }).stop();

  expect(got.map(({ state }) => state)).toEqual(['pending', 'unknown']);
  expect(got[1].commands.retry.join(' ')).toContain(`settle ${id} --as retry --run=1 --home ${home}`);
});

test('an unknown call that has no key comes with no command to try it again', async () => {
  const { hr } = await openRuntime();
  const { handler, got } = phone();
  await ITEMS.unknown(hr, 'Pay', null);

  await hr.notify({ handler }).stop();

  expect(got.map(({ commands }) => Object.keys(commands))).toEqual([['done']]);
});

test('a failure is tried four times, further and further apart, and reported', async () => {
  const { hr, session, clock, warnings } = await openRuntime();
  const { handler, got, rung } = phone(() => Promise.reject(new Error('No signal.\nA detail.')));
  const { id } = await session.raise({ title: 'Deploy?' });
  const notifier = hr.notify({ handler });
  let seq = 0;
  for (const seconds of [5, 20, 80]) {
    ({ seq } = await reaches(hr, 'backingOff', seq));
    await clock.advance(seconds * SECOND);
  }
  await rung(4);
  await notifier.stop();

  const failures = (await history(hr, { kind: 'notification' })).filter(({ event }) => event === 'fail');
  expect(failures.map(({ at }) => (Date.parse(at) - Date.parse(failures[0].at)) / SECOND)).toEqual([
    0, 5, 25, 105,
  ]);
  expect(failures.at(-1)).toMatchObject({ to: 'abandoned', reason: 'No signal.' });
  expect(got).toHaveLength(4);
  expect(warnings.map(({ message }) => message)).toEqual([
    'A notification failed, and will be tried again. No signal. A detail.',
    `Gave up notifying of prompt ${id} after 4 tries. No signal. A detail.`,
  ]);
});

test('an item that is answered between two tries is dropped', async () => {
  const { hr, session, clock } = await openRuntime();
  const { handler, got } = phone(() => Promise.reject(new Error('No signal.')));
  hr.notify({ handler });
  const { id } = await session.raise({ title: 'Deploy?' });
  await reaches(hr, 'backingOff');

  await hr.prompts.deny(id);
  await clock.advance(5 * SECOND);

  await reaches(hr, 'dropped');
  expect(got).toHaveLength(1);
});

test('four that hang hold up no answer, and make way at the time limit', async () => {
  const { hr, session, clock } = await openRuntime();
  const { handler, got, rung } = phone(hang);
  hr.notify({ handler });
  const prompts = await Promise.all('abcde'.split('').map((title) => session.raise({ title })));
  await rung(4);

  await hr.prompts.approve(prompts[0].id);
  expect(await prompts[0].decision()).toMatchObject({ status: 'approved' });
  await clock.advance(29 * SECOND);
  expect(got).toHaveLength(4);
  await clock.advance(SECOND);

  expect(await rung(5)).toMatchObject({ title: 'e' });
  expect(got.map(({ signal }) => signal.aborted)).toEqual([true, true, true, true, false]);
});

test.each([
  ['stops', ({ clock }, notifier) => Promise.all([notifier.stop(), clock.advance(3 * SECOND)])],
  ['closes', ({ hr }) => hr.close()],
])('a sender that %s mid-send leaves the item for the next at once', async (_, leave) => {
  const first = await openRuntime();
  const [stuck, working] = [phone(hang), phone()];
  await first.session.raise({ title: 'Deploy?' });
  const notifier = first.hr.notify({ handler: stuck.handler });
  const { signal, notificationId } = await stuck.rung(1);

  await leave(first, notifier);
  await (await first.another()).hr.notify({ handler: working.handler }).stop();

  expect([signal.aborted, first.warnings]).toEqual([true, []]);
  expect(working.got).toMatchObject([{ notificationId }]);
});

test('an item whose claim met a full disk is sent later', async () => {
  const { hr, session, clock, world, warnings } = await openFaultyRuntime();
  const { handler, rung } = phone();
  const refused = deferred();
  world.beforeCommit = (changes) => journals(changes, 'claim') && (refused.resolve(), diskFull());
  hr.notify({ handler });
  await session.raise({ title: 'Deploy?' });
  await refused.promise;

  world.beforeCommit = () => {};
  await clock.advance(5 * SECOND);

  expect(await rung(1)).toMatchObject({ title: 'Deploy?' });
  expect(warnings).toMatchObject([{ code: 'store_full' }]);
});

test('with no command and no handler, nothing is stored', async () => {
  const { hr, session } = await openRuntime();
  const notifier = hr.notify();
  await session.raise({ title: 'Deploy?' });
  await notifier.stop();

  expect(await history(hr, { kind: 'notification' })).toEqual([]);
  expect(() => hr.notify({ handler: './script' })).toThrow('options.handler: must be a function');
});
