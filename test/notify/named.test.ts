import { expect, test } from 'vitest';
import { eventWith, openRuntime } from '../support/runtime.js';

/** What a notifier with those options is sent, if it starts now and stops. */
async function look(hr, options) {
  const got = [];
  await hr.notify({ ...options, handler: (item) => got.push(item) }).stop();
  return got;
}
const titlesOf = async (looking) => (await looking).map(({ title }) => title).toSorted();

test('each name gets every item once, beside the notifiers with none', async () => {
  const { hr, session } = await openRuntime();
  await session.raise({ title: 'Deploy' });

  const names = ['pager', undefined, 'mail', 'pager', undefined];
  const got = [];
  for (const name of names) got.push(await titlesOf(look(hr, { name })));

  expect(got).toEqual([['Deploy'], ['Deploy'], ['Deploy'], [], []]);
});

test('a name gets only its groups and sessions, and hears of an escalation and an edit', async () => {
  const { hr, session, clock } = await openRuntime();
  const approvers = { group: 'finance', count: 2, escalate: [{ after: '1m', group: 'leads' }] };
  const { id } = await session.raise({ title: 'Refund', tool: 'refund', input: { amount: 900 }, approvers });
  await hr.session('acme/coder').raise({ title: 'Deploy' });
  const round = () =>
    Promise.all(
      [
        { name: 'f', groups: 'finance' },
        { name: 'l', groups: 'leads' },
        { name: 'a', sessions: 'acme/*' },
        {},
      ].map((options) => titlesOf(look(hr, options))),
    );

  expect(await round()).toEqual([['Refund'], [], ['Deploy'], ['Deploy', 'Refund']]);
  await hr.prompts.approve(id, { by: 'fay', groups: ['finance'] });
  expect(await round()).toEqual([[], [], [], []]);
  await clock.advance('1m');
  expect(await round()).toEqual([[], ['Refund'], [], ['Refund']]);
  await hr.prompts.approve(id, { by: 'gus', groups: ['finance'], input: { amount: 90 } });
  expect(await round()).toEqual([['Refund'], ['Refund'], [], ['Refund']]);
});

test('a group that a joining request adds is told', async () => {
  const { hr, session, clock } = await openRuntime();
  const request = { title: 'Refund', key: 'k' };
  await session.raise({ ...request, approvers: { group: 'finance' } });
  expect(await look(hr, { name: 'legal', groups: 'legal' })).toEqual([]);
  await clock.advance('1s');

  await session.raise({ ...request, approvers: { group: 'legal' } });

  expect(await look(hr, { name: 'legal', groups: 'legal' })).toHaveLength(1);
});

test('a name is tried until its item ends', async () => {
  const { hr, session, clock } = await openRuntime();
  const { id } = await session.raise({ title: 'Deploy', expiresIn: '1h' });
  hr.notify({ name: 'pager', handler: () => Promise.reject(new Error('No signal.')) });
  let seq = 0;
  for (let tries = 1; tries <= 10; tries++) {
    ({ seq } = await eventWith(hr, { kind: 'notification', to: 'backingOff' }, seq));
    if (tries === 10) await hr.prompts.deny(id);
    await clock.advance(['5s', '20s'][tries - 1] ?? '80s');
  }
  expect(await eventWith(hr, { kind: 'notification', event: 'claim' }, seq)).toMatchObject({ to: 'dropped' });
});

test('a notifier gets a preview with masks, and the inbox has everything', async () => {
  const { hr, session } = await openRuntime();
  const input = { command: 'PGPASSWORD=hunter2 dropdb shop' };
  await session.raise({ title: 'Tidy up', tool: 'Bash', input });

  expect(await look(hr, {})).toMatchObject([
    { input, preview: 'From: agent\nTool: Bash\nTitle: Tidy up\n$ PGPASSWORD=[masked] dropdb shop' },
  ]);
  expect(await hr.inbox()).toMatchObject([{ input }]);
});

test('a filter or a delay without a name is refused', async () => {
  const { hr } = await openRuntime();
  for (const options of [{ groups: 'finance' }, { sessions: 'a' }, { delay: '1s' }])
    expect(() => hr.notify({ ...options, handler() {} })).toThrow('need a `name`');
});

test('a prune takes the notification of a name that is no longer run, with its item', async () => {
  const { hr, session, clock } = await openRuntime();
  await session.raise({ title: 'Deploy', expiresIn: '2d' });
  await look(hr, { name: 'pager', delay: '1m' });

  await clock.advance('1d');
  expect((await hr.prune({ olderThan: '1h' })).actors).toEqual({});
  await clock.advance('2d');
  expect((await hr.prune({ olderThan: '1h' })).actors).toEqual({ prompt: 1, notification: 1 });
});
