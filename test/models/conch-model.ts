import { expect } from 'vitest';
import { MOST_PARTIES } from '../../src/machines/conch/protocol.js';
import { conchMachine } from '../../src/machines/index.js';
import {
  adopts,
  answers,
  asksAgain,
  asksOnceMore,
  by,
  childEnters,
  claims,
  conch,
  enqueues,
  FOR_EVER,
  fromWaiter,
  guestReleases,
  holds,
  marks,
  namesOtherTurn,
  operator,
  placeOf,
  probed,
  prompts,
  raise,
  releases,
  releasesLate,
  renews,
  requests,
  resolves,
  resumes,
  returnsTicket,
  skips,
  terms,
} from './conch-moves.js';
import { did, move, topState, walkModel } from './world.js';

/** Ann's own turn, with at most one waiter. */
function inATurn(snapshot, path) {
  const { turn, queue } = snapshot.context;
  if (!did(path, 'ann asks for the conch'))
    return [requests('ann'), operator('bump'), operator('clear'), namesOtherTurn];
  const speaker = turn?.speakers.find(({ token }) => token === 'ann');
  const hasLost = snapshot.context.losses.length > 0;
  if (!turn) return hasLost ? [holds, resumes, marks, resolves, adopts] : [];
  if (turn.speakers.some(({ token, guest }) => guest && token === 'ann again'))
    return [did(path, 'ann asks once more') ? guestReleases : asksOnceMore];
  // Her own moves are for a turn that she is alone in.
  if (turn.token !== 1 || turn.speakers.some((other) => other !== speaker)) return [];
  const isAwaiting = snapshot.hasTag('awaitsHuman');
  return [
    speaker && [holds, resumes, marks, resolves, releases, childEnters],
    speaker?.processes.length === 1 && [
      adopts,
      probed('ann', 'gone', speaker),
      probed('ann', 'unknown', speaker),
    ],
    speaker && snapshot.matches('active') ? renews : speaker && asksAgain,
    !isAwaiting && [releasesLate, skips()],
    [operator('bump'), operator('clear'), operator('clear', { force: true }), namesOtherTurn],
    did(path, 'tia takes a ticket') ? queue.length > 0 && returnsTicket('tia') : enqueues('tia'),
    did(path, 'ann prompt is raised')
      ? turn.marks.some(({ prompt }) => prompt) && answers('ann prompt', 1)
      : prompts('ann prompt'),
  ];
}

/** Waiters of each kind, behind a ticket. */
function inLine(snapshot, path) {
  const { turn, queue } = snapshot.context;
  if (!did(path, 'tia takes a ticket')) return [enqueues('tia')];
  if (!snapshot.matches('granted')) return [!turn && returnsTicket('tia')];
  return [
    !did(path, 'bob asks for the conch') && requests('bob'),
    !did(path, 'bob prompt is raised') && prompts('bob prompt'),
    fromWaiter(turn.holder, true),
    queue.map((place) => fromWaiter(place, false)),
    [skips(), operator('bump'), operator('clear'), operator('give', { waiter: 'bob' }), namesOtherTurn],
  ];
}

const HALF_A_GRANT = { wait: terms.grantMs / 2 };

function onSharedFloor(snapshot, path) {
  const { turn, queue } = snapshot.context;
  if (path.past.length === 0) return [skips(true), requests('bob', true), prompts('bob prompt', true)];
  if (turn?.token !== 1 || snapshot.hasTag('awaitsHuman')) return [];
  const { holder } = turn;
  if (snapshot.matches('active')) {
    const bumps = [
      { type: 'bump', by },
      { type: 'bump', by: 'voicemode', token: 1 },
    ];
    const takenDown = move('voicemode takes the turn down just after a bump', bumps, async (world) => {
      const { bob } = world.parties;
      await bob.runUntilItWrites(() => void (bob.floor.isOurs = false));
      await world.hr.conch().bump();
      await bob.runUntil('bump');
    });
    return [queue.length > 0 && takenDown];
  }
  if (path.past.at(-1) === HALF_A_GRANT) {
    const postpone = { type: 'postpone', ticket: 'bob' };
    return [move('bob postpones', postpone, ({ parties }) => parties.bob.runUntil('postpone'))];
  }
  if (holder.kind === 'prompt') {
    const claim = { type: 'promptClaim', ticket: holder.ticket };
    return [
      answers(holder.ticket),
      move('the outsider leaves', claim, ({ parties: { [holder.ticket]: party } }) =>
        party.runUntil('promptClaim', () => void (party.floor.isOurs = true)),
      ),
    ];
  }
  const behindOutsider = (verb, fields) => operator(verb, fields, { behindOutsider: true });
  return [
    !path.past.includes(HALF_A_GRANT) && [HALF_A_GRANT, claims(holder)],
    queue.length === 0 ? enqueues('tia', true) : behindOutsider('give', { waiter: 'tia' }),
    [behindOutsider('give', { waiter: 'bob' }), behindOutsider('bump'), behindOutsider('clear')],
  ];
}

const crowd = (count) =>
  move(
    `${count} take tickets`,
    Array.from({ length: count }, (_, i) => ({
      type: 'enqueue',
      place: placeOf(`crowd ${count}.${i}`, 'ticket'),
    })),
    ({ hr }) => Promise.all(Array.from({ length: count }, () => hr.conch().enqueue('crowd'))),
  );

const arrival = (type, kind) => ({ type, place: placeOf('cat', kind) });

const isRefused = (name, events, act) =>
  move(name, events, ({ hr }) =>
    act(hr).then(
      () => 'accepted',
      ({ code }) => (code === 'limit_exceeded' ? 'full' : code),
    ),
  );

/** The real limit. A crowd is slow to gather, so this is one line of moves through every state. */
const latecomers = [
  // An acquire that throws leaves the line, in case it had got there.
  isRefused('one more asks', [arrival('request', 'caller'), { type: 'leave', ticket: 'cat' }], (hr) =>
    hr.conch().acquire('cat'),
  ),
  isRefused('one more prompt is raised', arrival('promptQueued', 'prompt'), (hr) => raise(hr, 'cat')),
];
const whenFull = [
  [requests('ann'), crowd(MOST_PARTIES - 1), ...latecomers],
  [holds, ...latecomers, marks, ...latecomers],
  [operator('clear', { force: true }), crowd(2), ...latecomers],
  isRefused('one more takes a ticket', arrival('enqueue', 'ticket'), (hr) => hr.conch().enqueue('cat')),
].flat();

const casts = { inATurn, inLine, onSharedFloor, whenFull: (_, { past }) => [whenFull[past.length]] };

async function check({ hr }, snapshot) {
  const { turn, queue } = snapshot.context;
  const status = await hr.conch().status();
  expect(status.state).toBe(topState(snapshot));
  expect([status.holder?.session, status.holder?.turn]).toEqual([turn?.holder.session, turn?.token]);
  const waiters = queue.filter(({ ticket }) => ticket !== turn?.holder.ticket);
  const describe = (places) => places.map(({ kind, session }) => `${session} (${kind})`).join();
  expect(describe(status.queue)).toBe(describe(waiters));
}

export const walkConch = (newStorage) =>
  walkModel(conchMachine, newStorage, {
    config: { conch },
    inputs: Object.keys(casts),
    moves: (snapshot, path) => casts[path.input](snapshot, path),
    setUp: (world) => (world.parties = {}),
    check,
    // A prompt that is given the floor opens in the same transaction.
    replyTo: ({ type, prompt, token }) =>
      type === 'floorGiven' ? { type: 'promptOpened', prompt, token, expiresInMs: FOR_EVER } : [],
    // A prompt's own expiry comes first, and is the prompt chart's to test.
    waitsForTimer: ({ context: { turn } }, { input }) =>
      input !== 'whenFull' && !turn.marks.some(({ prompt }) => prompt),
    essence: ({ turn, queue, losses }, { input, past }) =>
      input === 'whenFull'
        ? past.length
        : [
            turn && [turn.holder.ticket, turn.speakers, turn.marks.map(({ prompt }) => prompt)],
            queue.map(({ ticket }) => ticket),
            losses.length > 0,
            past.at(-1) === HALF_A_GRANT,
          ],
  });
