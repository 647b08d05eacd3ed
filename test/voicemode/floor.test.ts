import { mkdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { VoicemodeFloor } from '../../src/adapters/voicemode/voicemode-floor.js';
import { DEAD_PID, HOUR, localTime, scratchHome, startVoicemode } from './support.js';

const TURN = { turn: 7, session: 'coder', state: 'active' };

function openFloor(zone) {
  const files = scratchHome(zone);
  function another(signature) {
    const floor = new VoicemodeFloor(files.path(''), { store: 's1', conch: 'default', ...signature });
    onTestFinished(() => floor.retract(Number.MAX_SAFE_INTEGER));
    return floor;
  }
  return { files, floor: another(), another };
}

function stopClockAt(time) {
  vi.useFakeTimers({ toFake: ['Date'], now: new Date(time) });
  onTestFinished(() => vi.useRealTimers());
}

const active = (fields) => ({ pid: process.pid, agent: 'converse', acquired: localTime(), ...fields });
const held = (fields) => active({ held: true, expires: localTime(HOUR), ...fields });
const awaiting = (fields) =>
  held({ awaiting_human_response: true, response_deadline: localTime(HOUR), ...fields });

describe('with its flock free, status and take agree on', () => {
  test.for([
    ['an active payload', () => active({ held: false, expires: null }), undefined],
    ['a payload from before there were holds', () => active({ expires: null }), undefined],
    ['a hold', () => held(), 'held'],
    ['a hold with unknown keys', () => held({ mood: 'calm', handraise: 3 }), 'held'],
    ['a hold with a damaged name', () => held({ agent: [], session_id: 5 }), 'held'],
    ['a hold that has run out', () => held({ expires: localTime(-2000) }), undefined],
    ['a hold of a dead process', () => held({ pid: DEAD_PID }), undefined],
    ['a hold whose pid would mean every process', () => held({ pid: -1 }), undefined],
    ['a new hold with no end', () => held({ expires: null, acquired: localTime(HOUR) }), 'held'],
    ['an old hold with no end', () => held({ expires: null, acquired: localTime(-12_000) }), undefined],
    ['a hold whose end has a zone', () => held({ expires: new Date(Date.now() + HOUR) }), 'held'],
    ['a wait for a human', () => awaiting(), 'awaitingHuman'],
    ['one whose process is dead', () => awaiting({ pid: DEAD_PID }), 'awaitingHuman'],
    ['one whose deadline cannot be read', () => awaiting({ response_deadline: 'soon' }), 'awaitingHuman'],
    ['one past its deadline', () => awaiting({ response_deadline: localTime(-2000) }), undefined],
    ["another store's hold", () => held({ handraise: { store: 's2', conch: 'default', turn: 7 } }), 'held'],
    ["another conch's hold", () => held({ handraise: { store: 's1', conch: 'phone', turn: 1 } }), 'held'],
  ])('%s', ([, payload, state]) => {
    const { files, floor } = openFloor();
    const text = JSON.stringify(payload());
    files.write('conch', text);

    expect(floor.outsider()?.state).toBe(state);
    expect(floor.take(TURN)).toBe(state === undefined);
    expect(floor.show(TURN)).toBe(state === undefined);
    floor.retract(TURN.turn);
    expect(files.hasLockFile() && readFileSync(files.path(), 'utf8')).toBe(state !== undefined && text);
  });
});

test.for([
  ['empty', ''],
  ['half-written', '{\n  "pid": 41'],
  ['not text', '\0\u00ff\0'],
  ['a list', '[1]'],
  ['null', 'null'],
  ['huge', JSON.stringify({ held: true, padding: 'x'.repeat(200_000) })],
  ['of a dead process', JSON.stringify({ pid: DEAD_PID })],
])('a file that is %s is busy while it is locked, and free after', async ([, text]) => {
  const { files, floor } = openFloor();
  const voicemode = startVoicemode();
  await voicemode.do('lockWith', text);
  files.age();

  expect([floor.outsider(), floor.take(TURN)]).toEqual([{ state: 'active', session: 'unknown' }, false]);
  floor.retract(TURN.turn);
  expect(readFileSync(files.path(), 'utf8')).toBe(text);

  await voicemode.do('unlock');
  expect([floor.outsider(), floor.take(TURN)]).toEqual([undefined, true]);
  expect(files.payload().session_id).toBe('coder');
});

test('looking never makes a voicemode process fail', async () => {
  const { floor } = openFloor();
  let failures;
  const rush = startVoicemode()
    .do('rush', 1000)
    .then((count) => (failures = count));
  const seen = new Set();
  while (failures === undefined) {
    seen.add(floor.outsider()?.state);
    await nextTurn();
  }
  expect(await rush).toBe(0);
  expect([...seen].filter((state) => ![undefined, 'active', 'held'].includes(state))).toEqual([]);
});

describe('our payload', () => {
  test.for([
    ['UTC', '2031-07-01T12:00:00.125', '2031-07-01T13:00:00.125'],
    ['Asia/Kathmandu', '2031-07-01T17:45:00.125', '2031-07-01T18:45:00.125'],
    ['America/Los_Angeles', '2031-07-01T05:00:00.125', '2031-07-01T06:00:00.125'],
  ])('has local times with no zone, in %s', ([zone, acquired, deadline]) => {
    const { files, floor } = openFloor(zone);
    stopClockAt('2031-07-01T12:00:00.125Z');
    floor.take({ ...TURN, state: 'awaitingHuman', until: Date.now() + HOUR });

    expect(files.payload()).toEqual({
      pid: process.pid,
      agent: 'handraise',
      session_id: 'coder',
      project_path: process.cwd(),
      voice: null,
      acquired,
      held: true,
      expires: deadline,
      awaiting_human_response: true,
      response_deadline: deadline,
      pid_start_time: null,
      handraise: { store: 's1', conch: 'default', turn: 7 },
    });
  });

  test.for(['active', 'awaitingHuman'])('is left alone while %s, until it is restamped in place', (state) => {
    const { files, floor } = openFloor('UTC');
    stopClockAt('2031-07-01T12:00:00Z');
    const presence = { ...TURN, state, until: Date.now() + HOUR };
    floor.take(presence);
    files.age();
    const { ino, mtimeMs } = statSync(files.path());

    vi.advanceTimersByTime(29_000);
    floor.show(presence);
    expect(statSync(files.path()).mtimeMs).toBe(mtimeMs);

    vi.advanceTimersByTime(1000);
    floor.show(presence);
    expect([files.payload().acquired, statSync(files.path()).ino]).toEqual(['2031-07-01T12:00:30.000', ino]);
  });

  test('is restamped as soon as the clocks go forward', () => {
    const { files, floor } = openFloor('Europe/Berlin');
    stopClockAt('2031-03-30T00:59:59Z');
    floor.take(TURN);
    vi.advanceTimersByTime(1000);
    floor.show(TURN);
    expect(files.payload().acquired).toBe('2031-03-30T03:00:00.000');
  });

  test('is mended when it is damaged', () => {
    const { files, floor } = openFloor();
    floor.take(TURN);
    files.write('conch', '{"pi');
    expect([floor.show(TURN), files.payload().session_id]).toEqual([true, 'coder']);
  });

  test("is not removed or put back once it has been overwritten with someone else's", () => {
    const { files, floor } = openFloor();
    floor.take(TURN);
    const theirs = held({ agent: 'pause_conversation' });
    files.write('conch', theirs);
    floor.retract(TURN.turn);
    expect([floor.show(TURN), files.payload()]).toEqual([false, theirs]);
  });

  test('is not touched by a process that knows only of an earlier turn', () => {
    const { files, floor, another } = openFloor();
    floor.take({ ...TURN, state: 'held', until: Date.now() + HOUR });
    const [behind, earlier] = [another(), { ...TURN, turn: 6 }];
    behind.retract(6);
    expect([behind.show(earlier), behind.take(earlier), files.payload().handraise.turn]).toEqual([
      false,
      false,
      7,
    ]);
  });
});

test('a hold is respected in the hour that comes twice', () => {
  const { files, floor } = openFloor('Europe/Berlin');
  stopClockAt('2031-10-26T01:30:00Z');
  files.write('conch', held({ expires: '2031-10-26T02:30:10' }));
  expect(floor.outsider()).toMatchObject({ state: 'held', until: Date.parse('2031-10-26T01:30:10Z') });
});

describe("voicemode's queue", () => {
  function addWaiter(files, seq, session_id, fields) {
    const waiter = { session_id, seq, pid: process.pid, mode: 'wait', ...fields };
    files.write(`conch.queue.d/00000${seq}-${session_id}.json`, waiter);
  }

  test.for([
    ['a live waiter', () => [{}, 0], 'granted'],
    ['a dead waiter', () => [{ pid: DEAD_PID }, 0], undefined],
    ['a waiter that has not claimed it in time', () => [{}, -32_000], undefined],
    ['a callback, however old', () => [{ mode: 'callback' }, -HOUR], 'granted'],
    ['a remote waiter', () => [{ pid: null, expires: new Date(Date.now() + HOUR) }, 0], 'granted'],
    ['a remote waiter gone silent', () => [{ pid: null, expires: localTime(-2000) }, 0], undefined],
    ['nobody in line', () => [{ session_id: 'other' }, 0], undefined],
  ])('status and take agree on a grant to %s', ([, scene, state]) => {
    const { files, floor } = openFloor();
    const [fields, grantedInMs] = scene();
    addWaiter(files, 1, 'mina', fields);
    files.write('conch.grant', { session_id: 'mina', seq: 1, granted_at: localTime(grantedInMs) });
    expect([floor.outsider()?.state, floor.take(TURN)]).toEqual([state, state === undefined]);
  });

  test('has its first live waiter in wait mode granted when our turn ends', () => {
    const { files, floor } = openFloor();
    addWaiter(files, 1, 'dead', { pid: DEAD_PID });
    addWaiter(files, 2, 'away', { mode: 'callback' });
    files.write('conch.queue.d/000003-torn.json', '{"sess');
    mkdirSync(files.path('conch.queue.d/000003-folder.json'));
    addWaiter(files, 4, 'mina');
    addWaiter(files, 5, 'omar');
    files.write('conch.grant', '[');
    expect(floor.take(TURN)).toBe(true);
    floor.retract(TURN.turn);
    expect(files.grant()).toMatchObject({ session_id: 'mina', seq: 4 });
  });

  test("keeps an operator's grant when our turn ends", () => {
    const { files, floor } = openFloor();
    floor.take(TURN);
    addWaiter(files, 1, 'mina');
    addWaiter(files, 2, 'omar');
    files.write('conch.grant', { session_id: 'omar', seq: 2, granted_at: localTime() });
    floor.retract(TURN.turn);
    expect(files.grant().session_id).toBe('omar');
  });

  test('gives us one place, at the back, even if its counter is damaged', () => {
    const { files, floor } = openFloor();
    files.write('conch', held());
    files.write('conch.queue.seq', 'x');
    addWaiter(files, 4, 'mina');
    floor.take(TURN);
    floor.take(TURN);
    expect(files.waiters()).toMatchObject([{ seq: 4 }, { seq: 5, agent: 'handraise', pid: process.pid }]);
    expect(readFileSync(files.path('conch.queue.seq'), 'utf8')).toBe('5');
  });

  function grantedToUs() {
    const scene = openFloor();
    const { files, floor } = scene;
    files.write('conch', held());
    floor.take(TURN);
    addWaiter(files, 2, 'mina');
    rmSync(files.path());
    files.write('conch.grant', {
      session_id: files.waiters()[0].session_id,
      seq: 1,
      granted_at: localTime(),
    });
    return scene;
  }

  test('passes our grant on when we no longer want it', () => {
    const { files, floor } = grantedToUs();
    floor.stepAside();
    expect([files.grant(), files.waiters()]).toMatchObject([
      { session_id: 'mina' },
      [{ session_id: 'mina' }],
    ]);
  });

  test("lets any process of the store use our grant, and no other store's", () => {
    const { files, another } = grantedToUs();
    expect(another({ store: 's2' }).outsider().state).toBe('granted');
    expect(another().take(TURN)).toBe(true);
    expect([files.grant(), files.waiters().map(({ seq }) => seq)]).toEqual([undefined, [2]]);
  });
});
