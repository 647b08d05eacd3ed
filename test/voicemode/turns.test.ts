import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { lossOf, SECOND, withConch } from '../conch/support.js';
import { deferred, eventWith, history, opened } from '../support/runtime.js';
import { scratchFolder } from '../support/scratch.js';
import { virtualClock } from '../../src/testing/virtual-clock.js';
import { eventually, HOUR, localTime, openBesideVoicemode, startVoicemode } from './support.js';

const QUESTION = { title: 'Deploy?', conch: 'default' };
const ask = (session) => opened((onOpen) => session.ask({ ...QUESTION, onOpen }));

describe('voicemode waits', () => {
  test.for(['America/Los_Angeles', 'Asia/Kathmandu'])(
    'through every state of our turn, in %s',
    async (zone) => {
      const { take, voicemode, files } = await openBesideVoicemode({ zone });
      const turn = await take('a');
      const seen = async () => {
        const { held, awaiting_human_response: awaiting = false } = files.payload();
        return { held, awaiting, taken: await voicemode.do('tryAcquire') };
      };

      expect(await seen()).toEqual({ held: false, awaiting: false, taken: false });
      await turn.hold();
      expect(await seen()).toEqual({ held: true, awaiting: false, taken: false });
      await turn.resume();
      expect(await seen()).toEqual({ held: false, awaiting: false, taken: false });
      await turn.markAwaitingHuman();
      expect(await seen()).toEqual({ held: true, awaiting: true, taken: false });
      await turn.resolveAwaitingHuman();
      expect(await seen()).toEqual({ held: false, awaiting: false, taken: false });
      await turn.release();
      expect([files.hasLockFile(), await voicemode.do('tryAcquire')]).toEqual([false, true]);
    },
  );

  test('for no other conch than the one that is tied', async () => {
    const { hr, voicemode } = await openBesideVoicemode();
    await hr.conch('phone').acquire('a');
    expect(await voicemode.do('tryAcquire')).toBe(true);
  });

  test('for a child that has re-entered the turn, after its parent has left it', async () => {
    const { take, voicemode, files, startNeighbour } = await openBesideVoicemode();
    const turn = await take('a');
    const child = startNeighbour('a', {}, turn.env);
    expect(await child.do('acquire')).toBe(turn.token);

    await turn.release();
    await eventually(files.payload).toMatchObject({ pid: child.pid, held: false });
    expect(await voicemode.do('tryAcquire')).toBe(false);
    await child.do('turn', 'release');
    expect(await voicemode.do('tryAcquire')).toBe(true);
  });

  test('for a parent whose child has marked the turn, resolved it and left', async () => {
    const { take, voicemode, files, startNeighbour } = await openBesideVoicemode();
    const turn = await take('a');
    const child = startNeighbour('a', {}, turn.env);
    await child.do('acquire');
    await child.do('turn', 'markAwaitingHuman');
    await eventually(files.payload).toMatchObject({ awaiting_human_response: true });
    await child.do('turn', 'resolveAwaitingHuman');
    await child.do('turn', 'release');

    await eventually(files.payload).toMatchObject({ pid: process.pid, held: false });
    expect([await voicemode.do('tryAcquire'), turn.signal.aborted]).toEqual([false, false]);
  });
});

test('a voicemode that the holder starts is told to pass the lock, which keeps every other one out', async () => {
  const { hr, take, voicemode } = await openBesideVoicemode();
  expect((await take('a')).env).toMatchObject({ VOICEMODE_CONCH_ENABLED: 'false' });
  expect(await voicemode.do('tryAcquire')).toBe(false);
  expect(Object.keys((await hr.conch('phone').acquire('a')).turn.env)).toEqual(['HANDRAISE_TURN']);
});

describe('when voicemode has taken the floor from a killed asker', () => {
  const keyed = { ...QUESTION, key: 'deploy' };

  async function overtaken() {
    const scene = await openBesideVoicemode();
    const asker = scene.startNeighbour('agent');
    await asker.do('ask', keyed);
    await asker.kill();
    // The release of voicemode knows no awaiting state, and removes a dead process's hold.
    await scene.voicemode.do('clear');
    expect(await scene.voicemode.do('tryAcquire')).toBe(true);
    return scene;
  }

  test.for([
    ['the question that is asked again', keyed],
    ['a new question of its session', { ...QUESTION, key: 'another' }],
  ])('%s is announced only when the floor is ours again', async ([, question]) => {
    const { session, voicemode, files } = await overtaken();
    const announced = deferred();
    await session.raise({ ...question, onOpen: () => announced.resolve(files.payload()) });
    await eventually(files.waiters).toHaveLength(1);
    await voicemode.do('release');
    expect(await announced.promise).toMatchObject({ pid: process.pid, awaiting_human_response: true });
  });

  test('a question that is answered meanwhile is never announced', async () => {
    const { hr, session, voicemode } = await overtaken();
    const onOpen = vi.fn();
    const prompt = await session.raise({ ...keyed, onOpen });
    await hr.prompts.approve(prompt.id);
    expect((await prompt.decision()).status).toBe('approved');
    await voicemode.do('release');
    await ask(session);
    expect(onOpen).not.toHaveBeenCalled();
  });
});

describe('we wait', () => {
  test("through every state of voicemode's turn, which status shows", async () => {
    const { conch, voicemode, summary, line } = await openBesideVoicemode();
    await voicemode.do('tryAcquire');
    expect(await conch.status()).toMatchObject({
      state: 'active',
      holder: { session: 'mina', outside: 'voicemode', pid: voicemode.pid },
    });
    expect(await conch.acquire('a', { wait: 0 })).toMatchObject({
      status: 'timedOut',
      reason: '"mina" (voicemode) has the conch.',
    });

    const { outcome } = await line('a');
    await voicemode.do('hold');
    expect([await summary(), await conch.isAwaitingHuman()]).toEqual(['held mina | a', false]);
    await voicemode.do('tryAcquire');
    await voicemode.do('awaitHuman');
    expect([await summary(), await conch.isAwaitingHuman()]).toEqual(['awaitingHuman mina | a', true]);
    await voicemode.do('release');
    expect([(await outcome).status, await summary()]).toEqual(['acquired', 'active a']);
  });

  test('no longer than voicemode lives', async () => {
    const { voicemode, line } = await openBesideVoicemode();
    await voicemode.do('tryAcquire');
    const { outcome } = await line('a');
    await voicemode.kill();
    expect((await outcome).status).toBe('acquired');
  });

  test('in spite of `skip` while voicemode awaits a human, and only then', async () => {
    const { conch, voicemode, take } = await openBesideVoicemode();
    await voicemode.do('tryAcquire');
    expect((await take('a', { skip: true })).skipped).toBe(true);
    await voicemode.do('awaitHuman');
    expect(await conch.acquire('a', { skip: true, wait: 0 })).toMatchObject({
      status: 'timedOut',
      holder: { state: 'awaitingHuman', outside: 'voicemode' },
    });
  });

  test("for another store's handraise, as for any outsider", async () => {
    const { take, another } = await openBesideVoicemode();
    const turn = await take('a');
    const elsewhere = withConch(await another({ home: scratchFolder() }));
    const { outcome } = await elsewhere.line('b');
    expect((await elsewhere.conch.status()).holder).toMatchObject({ session: 'a', outside: 'voicemode' });
    await turn.release();
    expect((await outcome).status).toBe('acquired');
  });

  test.for([
    ['a caller', ({ conch }) => conch.acquire('agent').then(({ turn }) => turn.token)],
    ['a prompt', ({ conch, session }) => ask(session).then(async () => (await conch.status()).holder.turn)],
  ])("as %s for longer than a grant's time, without losing the grant", async ([, start]) => {
    const scene = await openBesideVoicemode({ clock: virtualClock(Date.now()) });
    const { hr, clock, voicemode, files } = scene;
    await voicemode.do('tryAcquire');
    const token = start(scene);
    await eventually(files.waiters).toHaveLength(1);
    for (let round = 0; round < 3; round++) {
      const after = (await history(hr)).length;
      await clock.advance(20 * SECOND);
      await eventWith(hr, { event: 'postpone' }, after);
    }
    await voicemode.do('release');
    expect(await token).toBe(1);
  });
});

describe('both sides take turns', () => {
  test("a waiter of voicemode's goes before our next", async () => {
    const { take, line, voicemode, files, summary } = await openBesideVoicemode();
    const turn = await take('a');
    const { outcome } = await line('b');
    await voicemode.do('join');
    await turn.release();
    expect(await summary()).toBe('granted mina | b');

    await eventually(files.waiters).toMatchObject([{ session_id: 'mina' }, { agent: 'handraise' }]);
    expect(await voicemode.do('tryAcquire')).toBe(true);
    await voicemode.do('release');
    expect(await voicemode.do('tryAcquire')).toBe(false);
    expect([(await outcome).status, files.waiters(), files.grant()]).toEqual(['acquired', [], undefined]);
  });

  test("a caller that gives up leaves voicemode's queue", async () => {
    const { line, voicemode, files } = await openBesideVoicemode();
    await voicemode.do('tryAcquire');
    const controller = new AbortController();
    const { outcome } = await line('a', { signal: controller.signal });
    await eventually(files.waiters).toHaveLength(1);
    controller.abort();
    expect([(await outcome).status, files.waiters()]).toEqual(['cancelled', []]);
  });

  test('four busy processes never overlap', async () => {
    const { startNeighbour } = await openBesideVoicemode();
    const witness = join(scratchFolder(), 'witness');
    const speakers = [
      ...['a', 'b'].map((session) => startNeighbour(session, { witness })),
      ...['mina', 'omar'].map((session) => startVoicemode(session, { witness })),
    ];
    await Promise.all(speakers.map((speaker) => speaker.do('takeTurns', 15)));
    expect(readFileSync(witness, 'utf8')).toMatch(/^(\+(\w+)\n-\2\n){60}$/);
  });
});

describe('when voicemode removes our file', () => {
  test.for(['resume', 'hold'])('after a %s, the turn is lost, with the reason', async (act) => {
    const { take, voicemode, files, summary } = await openBesideVoicemode();
    const turn = await take('a');
    await turn[act]();
    await voicemode.do('clear');
    await voicemode.do('tryAcquire');
    expect(await lossOf(turn)).toMatchObject({
      code: 'bumped',
      message: 'The turn was bumped by voicemode.',
    });
    expect([await summary(), files.payload().pid]).toEqual(['active mina', voicemode.pid]);
  });

  test('a wait for a human is shown again', async () => {
    const { take, voicemode, files } = await openBesideVoicemode();
    const turn = await take('a');
    await turn.markAwaitingHuman();
    await voicemode.do('clear');
    await eventually(files.payload).toMatchObject({ session_id: 'a', awaiting_human_response: true });
    expect([await voicemode.do('tryAcquire'), turn.signal.aborted]).toEqual([false, false]);
  });

  test('and takes over, the holder cannot enter its wait for a human until voicemode is done', async () => {
    const { conch, take, voicemode, files } = await openBesideVoicemode();
    await (await take('a')).markAwaitingHuman();
    files.write('conch', { pid: voicemode.pid, session_id: 'mina', held: true, expires: localTime(HOUR) });
    expect(await conch.acquire('a', { wait: 0 })).toMatchObject({
      status: 'timedOut',
      holder: { session: 'mina' },
    });
    const entering = conch.acquire('a');
    await voicemode.do('clear');
    expect([(await entering).turn.token, files.payload().pid]).toEqual([1, process.pid]);
  });

  test('and takes over, a wait for a human goes on, and is shown again afterwards', async () => {
    const { take, voicemode, files, summary } = await openBesideVoicemode();
    await (await take('a')).markAwaitingHuman();
    const theirs = { pid: voicemode.pid, held: true, expires: localTime(HOUR) };
    files.write('conch', theirs);
    await eventually(files.waiters).toHaveLength(1);
    expect([await summary(), files.payload()]).toEqual(['awaitingHuman a', theirs]);
    await voicemode.do('release');
    await eventually(files.payload).toMatchObject({ session_id: 'a', awaiting_human_response: true });
  });
});

describe('across our processes', () => {
  test("a waiter shows a killed asker's question, and a third process's answer takes it down", async () => {
    const { line, voicemode, files, startNeighbour } = await openBesideVoicemode();
    const asker = startNeighbour('a');
    const id = await asker.do('ask');
    const { outcome } = await line('b');
    await asker.kill();
    await eventually(files.payload).toMatchObject({ pid: process.pid, session_id: 'a', held: true });
    expect(await voicemode.do('tryAcquire')).toBe(false);

    await startNeighbour('human').do('approve', id);
    expect([(await outcome).status, files.payload().session_id]).toEqual(['acquired', 'b']);
  });

  test("an answer takes a killed asker's question down with nobody else there", async () => {
    const { hr, files, startNeighbour } = await openBesideVoicemode();
    const asker = startNeighbour('a');
    const id = await asker.do('ask');
    await asker.kill();
    expect(files.payload()).toMatchObject({ pid: asker.pid, awaiting_human_response: true });
    await hr.prompts.approve(id);
    expect(files.hasLockFile()).toBe(false);
  });

  test('an asker takes its question down when the answer comes from a process that is not tied', async () => {
    const { hr, session, files, startNeighbour } = await openBesideVoicemode();
    const { id, outcome } = await ask(session);
    const closed = outcome.then(() => hr.close());
    await startNeighbour('human', { voicemode: false }).do('approve', id);
    await closed;
    expect(files.hasLockFile()).toBe(false);
  });

  test.for(['SIGKILL', 'SIGSTOP'])(
    'a holder that got %s and is bumped does not keep the floor',
    async (signal) => {
      const { conch, files, startNeighbour } = await openBesideVoicemode();
      const holder = startNeighbour('a');
      await holder.do('acquire');
      holder.child.kill(signal);
      await conch.bump();
      expect((await conch.acquire('b')).status).toBe('acquired');
      expect(files.payload()).toMatchObject({ pid: process.pid, session_id: 'b' });
    },
  );

  test('a turn that was begun untied is shown by a child that is tied', async () => {
    const { another, files, startNeighbour } = await openBesideVoicemode();
    const turn = await withConch(await another({ config: {} })).take('a');
    const child = startNeighbour('a', {}, turn.env);
    await child.do('acquire');
    await eventually(files.payload).toMatchObject({ pid: child.pid });
    expect(turn.signal.aborted).toBe(false);
  });
});

describe('`close()`', () => {
  test("takes an active turn down, and grants voicemode's waiter", async () => {
    const { hr, take, voicemode, files } = await openBesideVoicemode();
    await take('a');
    await voicemode.do('join');
    await hr.close();
    expect([files.hasLockFile(), files.grant().session_id]).toEqual([false, 'mina']);
  });

  test.for([
    ['a caller', ({ conch }) => conch.acquire('a')],
    ['a prompt', ({ session }) => session.ask(QUESTION)],
  ])("takes %s out of voicemode's queue", async ([, start]) => {
    const scene = await openBesideVoicemode();
    await scene.voicemode.do('tryAcquire');
    const outcome = start(scene).catch(({ code }) => code);
    await eventually(scene.files.waiters).toHaveLength(1);
    await scene.hr.close();
    expect([scene.files.waiters(), await outcome]).toEqual([[], 'closed']);
  });

  test('leaves a wait for a human on show', async () => {
    const { hr, take, voicemode } = await openBesideVoicemode();
    await (await take('a')).markAwaitingHuman();
    await hr.close();
    expect(await voicemode.do('tryAcquire')).toBe(false);
  });
});

test('a lock file that cannot be opened fails the acquire, which leaves no place behind', async () => {
  const { hr, conch, files, warnings } = await openBesideVoicemode();
  mkdirSync(files.path(), { recursive: true });
  files.age();
  await expect(conch.acquire('a')).rejects.toMatchObject({
    code: 'store_failed',
    message: expect.stringContaining(files.path()),
  });
  await eventWith(hr, { event: 'leave' });
  expect([(await conch.status()).queue, warnings]).toEqual([[], []]);
});

describe('an operator, while voicemode has the floor', () => {
  async function twoInLine() {
    const runtime = await openBesideVoicemode();
    expect(await runtime.voicemode.do('tryAcquire')).toBe(true);
    return { ...runtime, a: await runtime.line('a'), b: await runtime.line('b') };
  }

  test.for(['bump', 'clear'])('does not %s our first waiter out of the line', async (verb) => {
    const { conch, summary } = await twoInLine();
    expect(await conch[verb]()).toEqual({ status: 'idle' });
    expect(await summary()).toBe('active mina | a b');
  });

  test('gives the next turn to any waiter that the status lists', async () => {
    const { conch, voicemode, summary, a, b } = await twoInLine();
    expect(await conch.give('a')).toEqual({ status: 'recorded' });
    expect(await conch.give('b')).toEqual({ status: 'recorded' });
    expect(await summary()).toBe('active mina | b a');

    await voicemode.do('release');
    await (await b.outcome).turn.release();
    expect((await a.outcome).status).toBe('acquired');
  });
});
