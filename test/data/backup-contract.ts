import { once } from 'node:events';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { Handraise } from '../../src/internal.js';
import { deferred, history, openRuntime } from '../support/runtime.js';
import { scratchFolder } from '../support/scratch.js';
import { approvedCall, DAY, finishedCall, payment, runningCall } from './support.js';

const NOTHING = { unknownCalls: 0, lostJobs: 0, lostAttempts: 0, restartedActivities: 0 };

/** `newStore()` names an unused store. `snapshotOf(runtime)` copies one as its own tools do, and names the copy. */
export function testBackups({ newStore, snapshotOf }) {
  async function openSource() {
    const store = newStore();
    return { ...(await openRuntime({ store })), store };
  }

  describe('recover', () => {
    test('a call that has run since the backup does not run again, even if its approval is long past its lapse', async () => {
      const source = await openSource();
      await finishedCall(source, 'done');
      const ids = [await runningCall(source, 'running'), await approvedCall(source, 'approved')];
      const pending = await source.session.propose({ ...payment('pending'), expiresIn: '90d' });
      const store = await snapshotOf(source);
      await source.session.guard(payment('approved'), () => 'paid');

      const { hr, session, clock } = await openRuntime({ store });
      await clock.advance(30 * DAY);
      expect(await hr.recover()).toEqual({ ...NOTHING, unknownCalls: 2, pendingPrompts: 1 });
      const run = vi.fn();
      const again = (key) => session.guard({ ...payment(key), renew: true, wait: 0 }, run);
      for (const key of ['running', 'approved'])
        expect(await again(key)).toMatchObject({
          status: 'unknown',
          reason: expect.stringMatching(/backup/),
        });
      expect(await again('done')).toMatchObject({ value: 'paid', replayed: true });
      expect(run).not.toHaveBeenCalled();
      expect((await hr.inbox()).map(({ id }) => id)).toEqual([...ids, pending.id]);

      expect(await hr.prompts.settle(ids[1], { as: 'done' })).toEqual({ status: 'recorded' });
      const head = await hr.lastSeq();
      expect(await hr.recover()).toEqual({ ...NOTHING, pendingPrompts: 1 });
      expect(await hr.lastSeq()).toBe(head);
    });

    test('an attempt is lost and a turn is ended, though their process lives', async () => {
      const source = await openSource();
      const { id } = await source.hr.board().add({ title: 'It' });
      await source.hr.board().claim({ worker: 'w' });
      await source.hr.conch().acquire('speaker');
      const { hr } = await openRuntime({ store: await snapshotOf(source) });
      expect(await hr.recover()).toMatchObject({ lostAttempts: 1 });
      expect(await hr.board().get(id)).toMatchObject({ state: 'blocked' });
      expect(await hr.conch().status()).toMatchObject({ state: 'idle' });
    });

    test("a connected agent's session ends, and a consumer's event is dealt again", async () => {
      const source = await openSource();
      const agent = {
        agent: 'codex',
        conversation: 'one',
        pid: process.pid,
        project: '/shop',
        repository: '/shop',
      };
      await Handraise.agentSessionsOf(source.hr).report(agent);
      const started = deferred();
      source.hr.consume(
        'mail',
        { kind: 'prompt' },
        (_, { signal }) => (started.resolve(), once(signal, 'abort')),
      );
      const { id } = await source.session.raise({ title: 'Go?' });
      await started.promise;

      const { hr } = await openRuntime({ store: await snapshotOf(source) });
      await hr.recover();
      expect((await hr.stats()).states['handraise-session']).toMatchObject({ gone: 1 });
      const handled = deferred();
      hr.consume('mail', { kind: 'prompt' }, handled.resolve);
      expect(await handled.promise).toMatchObject({ id });
    });

    test('it reaches more calls than fit in a page, and leaves the journal with no gap', async () => {
      const { hr, session } = await openRuntime({ store: newStore(), config: { rules: [{ allow: 'pay' }] } });
      await Promise.all(Array.from({ length: 201 }, (_, key) => session.propose(payment(key))));
      expect(await hr.recover()).toMatchObject({ unknownCalls: 201 });
      await session.raise({ title: 'Next?' });
      expect((await history(hr, { after: 0 })).map(({ seq }) => seq)).toEqual(
        Array.from({ length: 403 }, (_, index) => index + 1),
      );
    });
  });

  describe('backup', () => {
    test('it is private and whole, and replaces an earlier backup alone', async () => {
      const source = await openSource();
      const folder = scratchFolder();
      const [file, notes] = ['backup', 'notes'].map((name) => join(folder, name));
      writeFileSync(notes, 'Mine.');
      await finishedCall(source, 1);
      for (const taken of [notes, folder, join(folder, 'no', 'folder')])
        await expect(source.hr.backup(taken)).rejects.toMatchObject({ code: 'invalid_export' });
      expect(await source.hr.backup(file)).toMatchObject({ actors: 1 });
      await approvedCall(source, 2);
      const { format, actors } = await source.hr.backup(file);
      expect([actors, statSync(file).mode & 0o777]).toEqual([2, 0o600]);
      expect([readdirSync(folder), readFileSync(notes, 'utf8')]).toEqual([['backup', 'notes'], 'Mine.']);

      const { hr, session } = await openRuntime({ store: format === 'sqlite' ? file : newStore() });
      expect(await (format === 'sqlite' ? hr.recover() : hr.import(file))).toMatchObject({ unknownCalls: 1 });
      expect(await session.guard(payment(1), () => 'again')).toMatchObject({ value: 'paid' });
    });
  });
}
