import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test, vi } from 'vitest';
import { openRuntime } from '../support/runtime.js';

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
    `DELETE FROM payloads WHERE name = 'editedInput' AND actor = (SELECT created_seq FROM actors WHERE id = ?)`,
    id,
  );
  await expect(session.guard(pay, run)).rejects.toMatchObject({ code: 'actor_damaged' });
  expect(await hr.prompts.list()).toEqual([]);
  expect(run).not.toHaveBeenCalled();
});
