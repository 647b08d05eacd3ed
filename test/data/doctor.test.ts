import { chmodSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import { systemClock } from '../../src/adapters/os/system-clock.js';
import { systemProcesses } from '../../src/adapters/os/system-processes.js';
import { doctor } from '../../src/index.js';
import { virtualClock } from '../../src/testing/virtual-clock.js';
import { kettleMachine } from '../actors/kettle.js';
import { openFaultyRuntime } from '../support/faulty-runtime.js';
import { eventWith, history, openRuntime } from '../support/runtime.js';
import { scratchFolder } from '../support/scratch.js';
import { approvedCall, bodyOf, DAY, exportOf, furnish, payment, runningCall, tamper } from './support.js';

const finding = (check, severity, message, mend = /./) => ({
  check,
  severity,
  message: expect.stringMatching(message),
  mend: expect.stringMatching(mend),
});

describe('doctor', () => {
  test('a sound store passes every check', async () => {
    const runtime = await openRuntime({ clock: systemClock });
    await furnish(runtime);
    await runningCall(runtime, 1);
    expect(await doctor({ home: runtime.home })).toEqual({
      healthy: true,
      passed:
        'config commands disk store integrity durability permissions bell lock actors timers activities trees consumers owners workspaces'.split(
          ' ',
        ),
      findings: [],
    });
  });

  test('it makes no store, and a missing one is a problem only if it was named', async () => {
    const home = join(scratchFolder(), 'new');
    expect(await doctor({ home })).toMatchObject({
      healthy: true,
      findings: [finding('store', 'warning', /no store/)],
    });
    expect(await doctor({ home, store: join(home, 'typo.db') })).toMatchObject({ healthy: false });
    expect(existsSync(home)).toBe(false);
  });

  test('it goes on after a check that fails', async () => {
    const home = scratchFolder();
    writeFileSync(join(home, 'config.yaml'), 'rulez: []');
    writeFileSync(join(home, 'handraise.db'), 'A letter to a friend. '.repeat(9));
    expect((await doctor({ home })).findings).toEqual([
      finding('config', 'problem', /rulez/),
      finding('store', 'problem', /not a handraise store/, /^Move it away/),
    ]);
    expect(readdirSync(home)).toEqual(['config.yaml', 'handraise.db']);
  });

  test('it finds missing commands, and a store that anyone can read', async () => {
    const { home } = await openRuntime();
    writeFileSync(
      join(home, 'config.yaml'),
      'workers: { a: [sh], b: [no-such-agent] }\nnotify: [./tell, secret]',
    );
    chmodSync(join(home, 'handraise.db'), 0o644);
    expect((await doctor({ home })).findings).toEqual([
      finding('commands', 'problem', /^workers.b: .*no-such-agent/),
      finding('commands', 'problem', /^notify: .*"\.\/tell"\.$/),
      finding('permissions', 'problem', /Other users/, /^chmod go-rwx /),
    ]);
  });

  test('it finds a corrupt file that still opens', async () => {
    const { hr, home } = await openRuntime();
    await hr.board().add({ title: 'It' });
    await hr.close();
    const file = join(home, 'handraise.db');
    const db = new Database(file);
    const offset = db.prepare(`SELECT pgoffset FROM dbstat WHERE name = 'journal'`).pluck().get();
    db.close();
    writeFileSync(file, readFileSync(file).fill(0xff, offset, offset + 8));
    expect((await doctor({ home })).findings).toContainEqual(
      finding('integrity', 'problem', /damaged/, /^Restore/),
    );
  });

  test("it finds a machine's neglected timers, and owners that are gone, overdue or elsewhere, and changes none", async () => {
    const now = virtualClock(Date.now());
    const home = scratchFolder();
    const here = await systemProcesses.self();
    for (const [key, self] of Object.entries({ gone: { ...here, startTime: 1 }, far: { host: 'far' } })) {
      const runner = await openFaultyRuntime({ home, clock: now, self });
      // Its clock is a day ahead of the next runtime's, whose timers it would fire if it heard of them.
      runner.world.deaf = true;
      await runningCall(runner, key);
    }
    const { hr } = await openFaultyRuntime({ home, clock: virtualClock(Date.now() - DAY), self: here });
    await (await hr.actors(kettleMachine).get('ours')).send({ type: 'switchOn' });
    await hr.board().add({ title: 'Slow' });
    await hr.board().claim({ worker: 'w' });

    const before = bodyOf(await exportOf(hr));
    expect((await doctor({ home })).findings).toEqual([
      finding('timers', 'problem', /"kettle": a timer of ours is overdue/, /hr.actors/),
      finding('owners', 'problem', /owner of prompt .* is gone/, /settle/),
      finding('owners', 'warning', /on far, cannot be checked/),
      finding('owners', 'problem', /owner of task .* lease lapse/, /alive/),
    ]);
    expect(bodyOf(await exportOf(hr))).toEqual(before);
  });
});

describe('discard', () => {
  const damage = (home, kind) => tamper(home, `UPDATE actors SET snapshot = '{' WHERE kind = '${kind}'`);

  test('doctor names a damaged conch, and once it is discarded it starts afresh', async () => {
    const { hr, home } = await openRuntime();
    await hr.conch().withTurn('a', () => {});
    expect(await hr.discard('conch', 'default')).toEqual({ status: 'notDamaged' });
    damage(home, 'conch');
    expect((await doctor({ home })).findings).toEqual([
      finding('actors', 'problem', /conch default/, / discard conch default --home /),
    ]);
    expect(await hr.discard('conch', 'default', { by: 'ann' })).toEqual({ status: 'recorded' });
    expect(await hr.discard('conch', 'default')).toEqual({ status: 'notFound' });
    expect((await history(hr)).at(-1)).toMatchObject({ event: 'discard', by: 'ann' });
    expect(await hr.conch().acquire('b')).toMatchObject({ status: 'acquired' });
  });

  test('a damaged call goes only if the human accepts that it may run again, and then needs a new approval', async () => {
    const runtime = await openRuntime();
    const { hr, session, home } = runtime;
    const id = await approvedCall(runtime, 1);
    tamper(home, `UPDATE payloads SET text = '{}'`);
    expect(await hr.discard('prompt', id)).toEqual({ status: 'mayHaveRun' });
    expect(await hr.discard('prompt', id, { mayRunAgain: true })).toEqual({ status: 'recorded' });
    expect(await session.guard({ ...payment(1), wait: 0 }, () => {})).toMatchObject({ status: 'pending' });
  });

  test('the task of a discarded job waits for a human', async () => {
    const { hr, home, another } = await openRuntime({ config: { jobs: { grace: 1 } } });
    await hr.board().add({ key: 'it', title: 'It' });
    hr.board()
      .work({ handler: () => new Promise(() => {}) })
      .catch(() => {});
    const { id } = await eventWith(hr, { kind: 'job', event: 'start' });
    damage(home, 'job');
    const { hr: human } = await another();
    expect(await human.discard('job', id)).toEqual({ status: 'recorded' });
    expect(await human.board().get('it')).toMatchObject({
      block: { kind: 'forHuman' },
      attempts: [{ outcome: 'lost' }],
    });
  });

  test('the child of a discarded task can be unlinked from it', async () => {
    const { hr, home } = await openRuntime();
    const { id } = await hr.board().add({ title: 'Parent' });
    await hr.board().add({ key: 'child', title: 'Child', after: id });
    tamper(home, `UPDATE actors SET snapshot = '{' WHERE id = '${id}'`);
    await hr.discard('task', id);
    await hr.board().unlink('child', { after: id });
    expect(await hr.board().get('child')).toMatchObject({ state: 'ready' });
  });
});
