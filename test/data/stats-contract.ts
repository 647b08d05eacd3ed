import { describe, expect, test } from 'vitest';
import { kettleMachine } from '../actors/kettle.js';
import { errandMachine } from '../fixtures/errand.js';
import { deferred, eventWith, openRuntime } from '../support/runtime.js';
import { DAY, exportOf, finishedCall, furnish, importText, payment } from './support.js';

const MINUTE = 60_000;
const NONE = { count: 0, oldestMs: 0 };

export function testStats(newStore) {
  const open = (options) => openRuntime({ store: newStore(), ...options });

  describe('stats', () => {
    test('an unused store has nothing, and stays unused', async () => {
      const { hr } = await open();
      expect(await hr.stats()).toEqual({
        lastSeq: 0,
        states: {},
        waiting: { inbox: NONE, approvals: NONE, activities: NONE, tasks: NONE },
        overdue: { leases: 0, timersMs: 0 },
        consumers: {},
      });
    });

    test('the counts are those of the actors: at first, after an expiry, an import and a prune', async () => {
      async function expectTrueCounts({ hr }) {
        const counts = Object.entries((await hr.stats()).states).flatMap(([kind, states]) =>
          Object.entries(states).flatMap(([state, count]) => Array(count).fill(`${kind} ${state}`)),
        );
        const actors = (await hr.snapshots.list()).map(({ kind, state }) => `${kind} ${state.split('.')[0]}`);
        expect(counts.map(String).sort()).toEqual(actors.sort());
        return counts;
      }
      const source = await open();
      await furnish(source);
      expect(await expectTrueCounts(source)).toEqual(
        expect.arrayContaining(['prompt pending', 'kettle heating']),
      );
      await source.clock.advance(DAY);
      await source.hr.tick();
      expect(await expectTrueCounts(source)).toContain('prompt expired');
      const copy = await open({ clock: source.clock });
      await importText(copy.hr, await exportOf(source.hr));
      expect(await expectTrueCounts(copy)).toContain('prompt succeeded');
      await copy.hr.prune({ olderThan: '1h' });
      expect(await expectTrueCounts(copy)).not.toContain('prompt succeeded');
    });

    test('each wait counts from when it began, and not from when its actor was made', async () => {
      const runtime = await open();
      const { hr, session, clock } = runtime;
      const board = hr.board();
      await finishedCall(runtime, 'done');
      const calls = [];
      for (const key of [1, 2]) calls.push(await session.propose({ ...payment(key), expiresIn: '1d' }));
      await board.add({ title: 'Reviewed' });
      const { attempt } = await board.claim({ worker: 'w' });
      await clock.advance(MINUTE);
      expect((await hr.stats()).waiting.inbox).toEqual({ count: 2, oldestMs: MINUTE });

      await hr.prompts.approve(calls[1].id);
      await attempt.requestReview();
      await clock.advance(2000);
      await hr.prompts.approve(calls[0].id);
      await session.raise({ title: 'Go?' });
      await board.add({ title: 'Ready' });
      await clock.advance(1000);
      expect((await hr.stats()).waiting).toEqual({
        inbox: { count: 2, oldestMs: 3000 },
        approvals: { count: 2, oldestMs: 3000 },
        activities: NONE,
        tasks: { count: 1, oldestMs: 1000 },
      });
    });

    test('an approval that nobody runs keeps its age when it comes back to the inbox, until it is recovered', async () => {
      const { hr, session, clock } = await open();
      const { id } = await session.propose({ ...payment(1), lapsesIn: '1d' });
      await hr.prompts.approve(id);
      await clock.advance(DAY - 1);
      const one = { count: 1, oldestMs: DAY - 1 };
      expect((await hr.stats()).waiting).toMatchObject({ approvals: one, inbox: one });
      expect(await hr.recover()).toMatchObject({ unknownCalls: 1 });
      expect(await hr.stats()).toMatchObject({
        states: { prompt: { unknown: 1 } },
        waiting: { approvals: NONE },
      });
    });

    test('work is overdue while no process has its machine, or its holder is silent', async () => {
      const app = await open();
      const started = deferred();
      const fetch = () => (started.resolve(), new Promise(() => {}));
      const errand = await app.hr.actors(errandMachine({ fetch })).get('it', { input: { title: 'It' } });
      await errand.send({ type: 'fetch' });
      await started.promise;
      await (await app.hr.actors(kettleMachine).get('ours')).send({ type: 'switchOn' });
      await app.hr.close();
      const { hr, clock } = await app.another();
      await hr.board().add({ title: 'It' });
      await hr.board().claim({ worker: 'w' });
      expect((await hr.stats()).overdue).toEqual({ leases: 0, timersMs: 0 });

      await clock.advance(20 * MINUTE);
      expect(await hr.stats()).toMatchObject({
        waiting: { activities: { count: 1, oldestMs: 20 * MINUTE } },
        overdue: { leases: 1, timersMs: 19 * MINUTE },
      });
    });

    test('a consumer lags by its oldest event, whether that keeps failing or has not been read', async () => {
      const { hr, session, clock } = await open();
      let isBroken = true;
      const consumer = hr.consume('mail', { kind: 'prompt', entered: ['pending'] }, () => {
        if (isBroken) throw new Error('No mail today.');
      });
      const mail = async () => (await hr.stats()).consumers.mail;
      await session.raise({ title: 'One?' });
      await eventWith(hr, { kind: 'handraise-backlog', to: 'backingOff' });
      await clock.advance(500);
      expect(await mail()).toEqual({ lagMs: 500, waitingSessions: 1, failingSessions: 1 });

      isBroken = false;
      await clock.advance(500);
      await hr.tick();
      expect(await mail()).toEqual({ lagMs: 0, waitingSessions: 0, failingSessions: 0 });

      await consumer.stop();
      await session.raise({ title: 'Two?' });
      await clock.advance(MINUTE);
      expect(await mail()).toEqual({ lagMs: MINUTE, waitingSessions: 0, failingSessions: 0 });
    });
  });
}
