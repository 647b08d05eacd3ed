import { expect, test } from 'vitest';
import { systemClock } from '../../src/adapters/os/system-clock.js';
import { errandMachine } from '../fixtures/errand.js';
import { openRuntime } from '../support/runtime.js';
import { openDesk } from './desk.js';

const CODE = {
  fetch: () => new Promise(() => {}),
  pay: () => 'paid',
  listen() {},
  count: (count) => count + 1,
};

/** A desk without the machine, and a program with it that has made those errands. */
async function deskWith(eventsById, code) {
  const desk = await openDesk();
  const program = (await openRuntime({ home: desk.home, clock: systemClock })).hr;
  const errands = program.actors(errandMachine({ ...CODE, ...code }));
  for (const [id, types] of Object.entries(eventsById)) {
    const errand = await errands.get(id, { input: { title: `Errand ${id}` } });
    for (const type of types) await errand.send({ type });
  }
  return { ...desk, program, actor: (...args) => desk.handraise('actor', ...args) };
}

test('with no program running, actors are listed and shown, and what is sent or approved is said to wait', async () => {
  const { hr, program, actor, handraise } = await deskWith({ a: ['pay'], b: ['delegate', 'hurry'] });
  await program.close();
  const [{ id }] = await hr.inbox();
  const waits = 'No process has handled it yet. It waits in the store for one that has the machine "errand".';
  const event = '{"type": "count", "note": "\\u001b[2Jgone"}';

  const [sent, approved] = await Promise.all([
    actor('send', 'errand', 'b', event, '--key', 'k'),
    handraise('approve', id),
  ]);
  expect(sent).toEqual({
    code: 0,
    stdout: 'Stored "count" for errand b.\n',
    stderr: `handraise: ${waits}\n`,
  });
  expect(approved.stderr).toBe(`handraise: ${waits}\n`);

  const [again, list, paying, a, b, log] = await Promise.all([
    actor('send', 'errand', 'b', 'count', '--key', 'k', '--json'),
    actor('list'),
    actor('list', 'errand', '--state', 'paying', '--json'),
    actor('show', 'errand', 'a'),
    actor('show', 'errand', 'b'),
    handraise('log', '--session', 'actor:errand/b'),
  ]);
  expect(JSON.parse(again.stdout)).toEqual({ status: 'duplicate' });
  expect(list.stdout).toMatch(/errand +a +active +paying\nerrand +b +active +delegating\n$/);
  expect(JSON.parse(paying.stdout)).toMatchObject([{ id: 'a' }]);
  expect(a.stdout).toContain(
    `  pay  due  waits for a process that has the machine\n    prompt ${id}  approved  Errand a\n`,
  );
  expect(a.stdout).toMatch(/timer deadline +in (59m|1h)/);
  expect(b.stdout).toMatch(/ {2}helper {2}fetching {2}errand\/helper \w+\n {4}fetch {2}due/);
  expect(b.stdout).toMatch(/message count +due for \w+ +\{"note":"\\u001b\[2Jgone"\}/);
  expect(log.stdout).toMatch(/count +delegating .* from errand\/helper \w+\n/);
  expect(log.stdout).toMatch(/\(stored\) +delegating .* by ann "count"\n/);
});

test('a running program handles what is sent or approved, and a step that throws is reported', async () => {
  const { hr, actor, handraise } = await deskWith(
    { a: [], b: [], c: ['pay'] },
    { count: () => JSON.parse('{') },
  );
  const [{ id }] = await hr.inbox();
  expect(await actor('send', 'errand', 'a', 'fetch')).toEqual({
    code: 0,
    stdout: 'Sent "fetch". errand a is now in "fetching".\n',
    stderr: '',
  });
  expect(await handraise('approve', id)).toMatchObject({ code: 0, stderr: '' });
  expect((await actor('send', 'errand', 'b', 'count')).stderr).toContain('Its step has thrown');
  const { waiting } = JSON.parse((await actor('show', 'errand', 'b', '--json')).stdout);
  expect(waiting).toMatchObject([
    { type: 'message', event: 'count', stuck: { error: expect.stringContaining('JSON') } },
  ]);
});

test('a delete withdraws the prompts of the tree, and a slip or an agent changes nothing', async () => {
  const { hr, actor, approved, bin } = await deskWith({ a: ['ask'] });
  const asAgent = async (...args) => (await approved(['--', ...bin, 'actor', ...args])).ended;
  const before = await hr.snapshots.get('errand', 'a');
  const refusals = await Promise.all([
    asAgent('send', 'errand', 'a', 'leave'),
    asAgent('delete', 'errand', 'a'),
    actor('send', 'errand', 'a', '{type: leave}'),
    actor('send', 'errands', 'a', 'leave'),
    actor('delete', 'errand', 'b'),
  ]);
  expect(refusals.map(({ code, stderr }) => [code, stderr])).toEqual([
    [1, expect.stringContaining('for a human to do')],
    [1, expect.stringContaining('for a human to do')],
    [2, expect.stringContaining('must be JSON')],
    [1, expect.stringMatching(/no machine "errands".*\n +errand\n/)],
    [1, expect.stringContaining('No errand has the id "b"')],
  ]);
  expect(await hr.snapshots.get('errand', 'a')).toEqual(before);

  expect(await actor('delete', 'errand', 'a')).toMatchObject({ code: 0 });
  expect([await hr.inbox(), await hr.actors('errand').list()]).toEqual([[], []]);
});
