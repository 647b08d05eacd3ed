import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { virtualClock } from '../../src/testing/virtual-clock.js';
import { history } from '../support/runtime.js';
import { scratchFolder } from '../support/scratch.js';
import { openBoard } from './support.js';

const PLAN = `# Tonight
tasks:
  - key: 1.10
    title: No
    after: [010]
    priority: -2

  - key: 010
    title: Add the orders table
    body: |
      One row an order.
    assignee:
    workspace: { folder: shop }
`;

const AS_JSON = JSON.stringify(
  {
    tasks: [
      { key: '1.10', title: 'No', after: ['010'], priority: -2 },
      {
        key: '010',
        title: 'Add the orders table',
        body: 'One row an order.\n',
        assignee: null,
        workspace: { folder: 'shop' },
      },
    ],
  },
  null,
  '\t',
);

function planFile(content) {
  const path = join(scratchFolder(), 'plan.yaml');
  writeFileSync(path, content);
  return path;
}

test.for([
  ['YAML', PLAN],
  ['YAML saved on Windows', `\uFEFF${PLAN.replaceAll('\n', '\r\n')}`],
  ['JSON with tabs', AS_JSON],
])('%s loads with its texts as written, and a second time adds nothing', async ([, content]) => {
  const { board } = await openBoard();
  const path = planFile(content);
  const { ids, added } = await board.load(path);
  expect(await board.list()).toMatchObject([
    {
      key: '010',
      state: 'ready',
      body: 'One row an order.\n',
      assignee: undefined,
      workspace: { type: 'folder', path: join(dirname(path), 'shop') },
    },
    { key: '1.10', state: 'todo', title: 'No', priority: -2, after: [ids['010']] },
  ]);
  expect([added, await board.load(path)]).toEqual([2, { ids, added: 0 }]);
});

test.for([
  ['  - title: Ship\n    afetr: [010]', 'invalid_plan', 'line 15: afetr is no key of a task'],
  ['  - title: Ship\n    after: [nonesuch]', 'unknown_task', 'line 14: it comes after "nonesuch"'],
  ['  - title: Ship\n    priority: high', 'invalid_plan', 'line 15: priority expected number'],
  ['  - title: Ship\n    timeLimit: 30', 'invalid_plan', 'line 14: timeLimit'],
  ['  - title: Ship\n    at: 01/02/2030', 'invalid_plan', 'line 15: at must be a time with its zone'],
  ['  - key: 010\n    title: Again', 'invalid_plan', 'line 14: the key "010" is already that of'],
  ['  - title: Ship\n    after: Ship', 'cycle', '"Ship" after "Ship"'],
  ['  - body: No title', 'invalid_plan', 'line 14: title is missing'],
])('a mistake in the last task, %j, loads nothing', async ([task, code, cause]) => {
  const { hr, board } = await openBoard();
  await expect(board.load(planFile(`${PLAN}${task}\n`))).rejects.toMatchObject({
    code,
    message: expect.stringContaining(cause),
  });
  expect(await history(hr)).toEqual([]);
});

test('a plan may build on the board, and a long chain in reverse order is no trouble', async () => {
  const { board, add } = await openBoard({ store: ':memory:' });
  await add('0');
  const tasks = Array.from({ length: 2000 }, (_, n) => ({
    title: String(2000 - n),
    after: String(1999 - n),
  }));
  expect((await board.load({ tasks })).added).toBe(2000);
  expect(await board.counts()).toMatchObject({ ready: 1, todo: 2000 });
});

test.for([
  ['at: 2027-03-04 10:00:00Z', '2027-03-04T10:00:00.000Z'],
  ['at: 2027-03-04T10:00:00+0100', '2027-03-04T09:00:00.000Z'],
  ['at: 2027-03-04 10:00:00 +0100', '2027-03-04T09:00:00.000Z'],
  ['at: 2027-03-04 10:00:00.123456+01', '2027-03-04T09:00:00.123Z'],
  ['at: 2027-03-04t9:30:00.10 -5', '2027-03-04T14:30:00.100Z'],
  ['at: 2027/03/04 10:00 UTC', '2027-03-04T10:00:00.000Z'],
  ['at: 20270304T100000Z', '2027-03-04T10:00:00.000Z'],
  ['at: 2027-3-4 10:00:00Z', '2027-03-04T10:00:00.000Z'],
  ['at: 2027-03-04 10:00:00 +0100 CET', '2027-03-04T09:00:00.000Z'],
  ['at: 2027-03-04T10:00:00+01:00[Europe/Paris]', '2027-03-04T09:00:00.000Z'],
  ['at: 2027-03-04 10:00:00 +01 PM', 'invalid_plan'],
  ['<<: { priority: 7 }', 7],
  ['at: 2027-03-04 10:00:00', 'invalid_plan'],
  ['at: 2027-02-30 10:00:00Z', 'invalid_plan'],
  ['priority: 2.0', 2],
  ['priority: -3.00', -3],
  ['priority: " +4 "', 4],
  ['priority: 2.5', 'invalid_plan'],
  ['priority: 1.000', 'invalid_plan'],
])('%s gives %s', async ([line, expected]) => {
  const { board } = await openBoard({ store: ':memory:', clock: virtualClock(0) });
  const read = await board.load(planFile(`tasks:\n  - title: a\n    ${line}\n`)).then(
    () => board.get('a').then(({ standing, priority }) => standing.until ?? priority),
    ({ code }) => code,
  );
  expect(read).toBe(expected);
});

test('hundreds of tasks may share one list of parents by an anchor', async () => {
  const { board } = await openBoard({ store: ':memory:' });
  const others = Array.from({ length: 200 }, (_, n) => `  - { title: t${n}, after: *first }\n`);
  await board.load(planFile(`tasks:\n  - title: a\n  - { title: b, after: &first [a] }\n${others.join('')}`));
  expect(await board.counts()).toMatchObject({ ready: 1, todo: 201 });
});

test.for([
  {
    limit: '100,000 names under "after"',
    count: 101,
    after: Array.from({ length: 1000 }, (_, n) => `p${n}`),
  },
  { limit: '16 MiB of text', count: 65, body: 'x'.repeat(260_000) },
])(
  'a plan with more than $limit is refused at the task that passes it',
  async ({ limit, count, ...fields }) => {
    const { board } = await openBoard({ store: ':memory:' });
    const tasks = Array.from({ length: count }, (_, n) => ({ title: `t${n}`, ...fields }));
    await expect(board.load({ tasks })).rejects.toMatchObject({
      code: 'invalid_plan',
      message: expect.stringContaining(`tasks[${count - 1}]: the limit for a plan is ${limit}`),
    });
  },
);

test('a link that gives a conflict leaves the parent as it was', async () => {
  const { hr, board, add } = await openBoard();
  const [parent] = await Promise.all([add('parent'), add('child')]);
  await board.cancel('child');
  expect((await board.link('child', { after: 'parent' })).status).toBe('conflict');
  expect((await history(hr, { kind: 'task', id: parent.id })).map(({ event }) => event)).toEqual(['add']);
});
