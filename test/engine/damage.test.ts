import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test, vi } from 'vitest';
import { history, openRuntime } from '../support/runtime.js';

const pay = { tool: 'pay', input: { cents: 500 }, key: 1, wait: 0 };

function tamper(home, sql, id) {
  const db = new Database(join(home, 'handraise.db'));
  expect(db.prepare(sql).run(id).changes).toBe(1);
  db.close();
}

test.for([
  ['is cut short', `snapshot = substr(snapshot, 1, 40)`, 'JSON'],
  ['names a state that the chart lacks', `snapshot = replace(snapshot, '"pending"', '"limbo"')`, 'limbo'],
  ['has lost part of its context', `snapshot = replace(snapshot, '"leaseMs"', '"x"')`, 'leaseMs'],
  ['comes from a later chart', `version = 99`, 'version 99'],
  ['is listed in another state', `state = 'approved.unclaimed'`, 'disagrees'],
  ['has lost its timers', `timers = '[]'`, 'timers'],
])(
  'a prompt that %s is reported by name, runs nothing, and stops nothing else',
  async ([, change, cause]) => {
    const { hr, session, home, clock, warnings } = await openRuntime();
    const run = vi.fn();
    const { id } = await session.guard(pay, run);
    const sound = await session.raise({ title: 'Go?' });
    tamper(home, `UPDATE actors SET ${change} WHERE id = ?`, id);

    expect(await hr.prompts.list({ limit: 1 })).toMatchObject([{ id: sound.id }]);
    const damaged = {
      code: 'actor_damaged',
      message: expect.stringMatching(new RegExp(`prompt ${id}: .*${cause}`)),
    };
    await expect(hr.prompts.approve(id)).rejects.toMatchObject(damaged);
    await expect(session.guard(pay, run)).rejects.toMatchObject(damaged);
    const outcome = sound.decision();
    await clock.advance(300_000);
    expect((await outcome).status).toBe('expired');
    expect(warnings).toMatchObject([damaged]);
    expect(run).not.toHaveBeenCalled();
  },
);

test('a call whose edit is lost does not run with the input that was asked for', async () => {
  const { hr, session, home } = await openRuntime();
  const run = vi.fn();
  const { id } = await session.guard(pay, run);
  await hr.prompts.approve(id, { input: { cents: 1 } });
  tamper(
    home,
    `DELETE FROM payloads WHERE name LIKE 'edit:%' AND actor = (SELECT created_seq FROM actors WHERE id = ?)`,
    id,
  );
  await expect(session.guard(pay, run)).rejects.toMatchObject({ code: 'actor_damaged' });
  expect(await hr.prompts.list()).toEqual([]);
  expect(run).not.toHaveBeenCalled();
});

const payloadOf = (kind) => `actor = (SELECT created_seq FROM actors WHERE kind = '${kind}' AND id = ?)`;

test('an input that has been altered is shown to nobody', async () => {
  const { hr, session, home, warnings } = await openRuntime();
  const { id } = await session.guard(pay, () => 'paid');
  tamper(home, `UPDATE payloads SET text = '{"cents":1}' WHERE ${payloadOf('prompt')}`, id);
  expect(await hr.inbox()).toEqual([]);
  expect(warnings).toMatchObject([{ message: expect.stringContaining('its input is missing or altered') }]);
});

test.for([`UPDATE payloads SET text = '["pa'`, 'DELETE FROM payloads'])(
  'a value lost by %s is not replayed as nothing',
  async (change) => {
    const { session, home } = await openRuntime({ config: { rules: [{ allow: 'pay' }] } });
    const { id } = await session.guard(pay, () => 'paid');
    tamper(home, `${change} WHERE name = 'value' AND ${payloadOf('prompt')}`, id);
    await expect(session.guard(pay, () => 'again')).rejects.toMatchObject({ code: 'actor_damaged' });
  },
);

test('a damaged grant or journal entry stops no list', async () => {
  const { hr, session, home, warnings } = await openRuntime();
  const prompts = await Promise.all(
    [1, 2].map((input) => session.raise({ title: 'Go?', tool: 'pay', input })),
  );
  for (const { id } of prompts) await hr.prompts.approve(id, { remember: 'always' });
  tamper(home, `UPDATE payloads SET text = '{' WHERE ${payloadOf('grant')}`, prompts[0].id);
  tamper(home, `UPDATE journal SET detail = '{' WHERE seq = ?`, 1);
  expect(await hr.grants.list()).toMatchObject([{ input: 2 }]);
  expect(await history(hr)).toHaveLength(6);
  expect(warnings).toHaveLength(2);
});
