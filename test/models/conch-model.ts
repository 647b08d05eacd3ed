import { expect } from 'vitest';
import { MOST_PARTIES, ownerOf } from '../../src/machines/conch-protocol.js';
import { conchMachine } from '../../src/machines/index.js';
import { identityOf } from './process.js';
import { did, move, statusOf, topState, walkModel } from './world.js';

const FOR_EVER = 300 * 86_400_000;
const MARK = 40_000;
const terms = {
  grantMs: 10_000,
  leaseMs: 20_000,
  remoteLeaseMs: 10_000,
  holdMs: 10_000,
  longestTurnMs: 15_000,
};
const conch = {
  wait: FOR_EVER,
  grant: 10_000,
  lease: 20_000,
  remoteLease: 10_000,
  hold: 10_000,
  longestTurn: 15_000,
};
const by = 'ada';

/** In the model a party's ticket is its name. Its session is the first word of that. */
const sessionOf = (name) => name.split(' ')[0];
const placeOf = (name, kind, shared = false) => ({
  ticket: name,
  kind,
  session: sessionOf(name),
  process: kind === 'caller' ? identityOf(sessionOf(name) + name.includes('child')) : undefined,
  terms: { ...terms, shared },
});

/** voicemode's floor, as one process sees it. */
function outsideFloor() {
  const floor = {
    name: 'voicemode',
    isOurs: false,
    outsider: () => (floor.isOurs ? undefined : { state: 'active', session: 'outsider' }),
    take: () => floor.isOurs,
    show: () => floor.isOurs,
    stepAside() {},
    retract() {},
  };
  return floor;
}
const tied = () => ({ config: { conch: { ...conch, voicemode: true } }, floor: outsideFloor() });

async function arrive(world, name, options) {
  const process = await world.spawn(options);
  return (world.parties[name] = { ...process, floor: options?.floor, abort: new AbortController() });
}

function acquire(party, name, options) {
  const acquiring = party.hr.conch().acquire(sessionOf(name), { signal: party.abort.signal, ...options });
  return (party.acquiring = acquiring);
}

const turnOf = async (world, name) => (await world.parties[name].acquiring).turn;

const requests = (name, shared) =>
  move(
    `${name} asks for the conch`,
    { type: 'request', place: placeOf(name, 'caller', shared) },
    async (world) => {
      const party = await arrive(world, name, shared ? tied() : {});
      await party.runUntil('request', () => acquire(party, name));
    },
  );

const enqueues = (name, shared) =>
  move(
    `${name} takes a ticket`,
    { type: 'enqueue', place: placeOf(name, 'ticket', shared) },
    async (world) => {
      world.parties[name] = await world.visit(shared ? tied() : {}, (hr) => hr.conch().enqueue(name));
    },
  );

const raise = (hr, name) =>
  hr.session(sessionOf(name)).raise({ title: 'Go on?', conch: 'default', expiresIn: FOR_EVER });

const prompts = (name, shared) =>
  move(
    `${name} is raised`,
    { type: 'promptQueued', place: placeOf(name, 'prompt', shared) },
    async (world) => {
      const party = await arrive(world, name, shared ? tied() : {});
      party.ticket = (await party.run((hr) => raise(hr, name))).id;
    },
  );

const skips = (shared) =>
  move(
    'cat skips',
    { type: 'request', place: placeOf('cat', 'caller', shared), skip: true },
    async (world) => {
      const { turn } = await world.visit(shared ? tied() : {}, (hr) =>
        hr.conch().acquire('cat', { skip: true }),
      );
      return turn.skipped ? 'skipped' : 'acquired';
    },
  );

function operator(verb, fields = {}, { behindOutsider = false } = {}) {
  const name = [
    'an operator:',
    verb,
    fields.waiter,
    fields.force && 'by force',
    behindOutsider && 'behind an outsider',
  ];
  const event = { type: verb, by, outsiderHasFloor: behindOutsider, ...fields };
  const act = (hr) => hr.conch()[verb](verb === 'give' ? sessionOf(fields.waiter) : fields);
  return move(name.filter(Boolean).join(' '), event, (world) =>
    statusOf(behindOutsider ? world.visit(tied(), act) : act(world.hr)),
  );
}

const probed = (name, verdict, owner) =>
  move(`${name} is probed: ${verdict}`, { type: 'ownerProbed', owner, verdict }, async (world) => {
    await world.probe(verdict, world.parties[name], (hr) => hr.conch().status());
  });

const claimOf = ({ ticket, session, process = identityOf(9) }) => ({
  type: 'claim',
  ticket,
  session,
  speaker: { token: ticket, processes: [process] },
});

const claims = (place) =>
  move(`${place.ticket} takes up the grant`, claimOf(place), ({ parties: { [place.ticket]: party } }) =>
    party.runUntil('claim', () => void (party.floor && (party.floor.isOurs = true))),
  );

const returnsTicket = (name) =>
  move(`${name} returns the ticket`, { type: 'returnTicket', ticket: name }, ({ hr, parties }) =>
    statusOf(hr.conch().leave(parties[name].ticket)),
  );

const answers = (name, token) =>
  move(`${name} is answered`, { type: 'promptEnded', prompt: name, token }, async ({ hr, parties }) => {
    await hr.prompts.deny(parties[name].ticket);
  });

function fromWaiter(place, isGrantee) {
  const { ticket: name, kind } = place;
  if (kind === 'prompt') return [answers(name)];
  if (kind === 'ticket') {
    const lateClaim = [{ type: 'bump', by }, claimOf(place), { type: 'leave', ticket: 'the claimer' }];
    return [
      returnsTicket(name),
      isGrantee &&
        move(`${name} claims the grant just too late`, lateClaim, async (world) => {
          const { ticket } = world.parties[name];
          const party = await arrive(world, 'the claimer');
          await party.runUntilItWrites(() => acquire(party, name, { ticket }));
          await world.hr.conch().bump();
          return statusOf(party.run(() => party.acquiring));
        }),
    ];
  }
  return [
    isGrantee && claims(place),
    probed(name, 'gone', ownerOf(place)),
    move(`${name} gives up`, { type: 'leave', ticket: name }, ({ parties: { [name]: party } }) =>
      party.runUntil('leave', () => party.abort.abort()),
    ),
  ];
}

/** Ann's turn is always the first, and she keeps its handle when it is over. */
const anns = { token: 1, speaker: 'ann' };
const ann = (verb, event, act) =>
  move(`ann ${verb}`, { ...anns, ...event }, async (world) => {
    const turn = await turnOf(world, 'ann');
    return statusOf(world.parties.ann.run(() => act(turn)));
  });
const holds = ann('holds', { type: 'hold' }, (turn) => turn.hold());
const marks = ann('awaits a human', { type: 'mark', expiresInMs: MARK }, (turn) =>
  turn.markAwaitingHuman({ expiresIn: MARK }),
);
const resolves = ann('resolves', { type: 'resolve' }, (turn) => turn.resolveAwaitingHuman());
const resumes = ann('resumes', { type: 'resume' }, (turn) => turn.resume());
const adopts = ann('adopts a child', { type: 'adopt', process: identityOf(7) }, (turn) => turn.adopt(7));
const releases = ann('releases', { type: 'release' }, (turn) => turn.release());

const renews = move('ann renews', { type: 'renew', ...anns }, ({ parties: { ann } }) =>
  ann.runUntil('renew', ann.wake),
);

const releasesLate = move(
  'ann releases just after a bump',
  [
    { type: 'bump', by },
    { type: 'release', ...anns },
  ],
  async (world) => {
    const releasing = (await turnOf(world, 'ann')).release();
    await world.hr.conch().bump();
    return statusOf(world.parties.ann.run(() => releasing));
  },
);

const childEnters = move(
  "ann's child enters her turn",
  { type: 'request', place: placeOf('ann child', 'caller'), token: 1 },
  async (world) => {
    const party = await arrive(world, 'ann child', { env: (await turnOf(world, 'ann')).env });
    return statusOf(party.run(() => acquire(party, 'ann')));
  },
);

const asksAgain = move(
  'ann asks again',
  { type: 'request', place: placeOf('ann again', 'caller') },
  (world) => statusOf(world.parties.ann.run((hr) => hr.conch().acquire('ann'))),
);

/** Ann's own turn, with at most one waiter. */
function inATurn(snapshot, path) {
  const { turn, queue } = snapshot.context;
  if (!did(path, 'ann asks for the conch')) return [requests('ann'), operator('bump'), operator('clear')];
  const speaker = turn?.speakers.find(({ token }) => token === 'ann');
  const hasLost = snapshot.context.losses.length > 0;
  if (!turn) return hasLost ? [holds, resumes, marks, resolves, adopts] : [];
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
    [operator('bump'), operator('clear'), operator('clear', { force: true })],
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
    [skips(), operator('bump'), operator('clear'), operator('give', { waiter: 'bob' })],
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
    async ({ hr }) =>
      void (await Promise.all(Array.from({ length: count }, () => hr.conch().enqueue('crowd')))),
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
