import { ownerOf } from '../../src/machines/conch/protocol.js';
import { identityOf } from './process.js';
import { move, statusOf } from './world.js';

export const FOR_EVER = 300 * 86_400_000;
const MARK = 40_000;
export const terms = {
  grantMs: 10_000,
  leaseMs: 20_000,
  remoteLeaseMs: 10_000,
  holdMs: 10_000,
  longestTurnMs: 15_000,
};
export const conch = {
  wait: FOR_EVER,
  grant: 10_000,
  lease: 20_000,
  remoteLease: 10_000,
  hold: 10_000,
  longestTurn: 15_000,
};
export const by = 'ada';

/** In the model a party's ticket is its name. Its session is the first word of that. */
const sessionOf = (name) => name.split(' ')[0];
export const placeOf = (name, kind, shared = false) => ({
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
    holderEnvironment: {},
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

export const requests = (name, shared) =>
  move(
    `${name} asks for the conch`,
    { type: 'request', place: placeOf(name, 'caller', shared) },
    async (world) => {
      const party = await arrive(world, name, shared ? tied() : {});
      await party.runUntil('request', () => acquire(party, name));
    },
  );

export const enqueues = (name, shared) =>
  move(
    `${name} takes a ticket`,
    { type: 'enqueue', place: placeOf(name, 'ticket', shared) },
    async (world) => {
      world.parties[name] = await world.visit(shared ? tied() : {}, (hr) => hr.conch().enqueue(name));
    },
  );

export const raise = (hr, name) =>
  hr.session(sessionOf(name)).raise({ title: 'Go on?', conch: 'default', expiresIn: FOR_EVER });

export const prompts = (name, shared) =>
  move(
    `${name} is raised`,
    { type: 'promptQueued', place: placeOf(name, 'prompt', shared) },
    async (world) => {
      const party = await arrive(world, name, shared ? tied() : {});
      party.ticket = (await party.run((hr) => raise(hr, name))).id;
    },
  );

export const skips = (shared) =>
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

export function operator(verb, fields = {}, { behindOutsider = false } = {}) {
  const name = [
    'an operator:',
    verb,
    fields.waiter,
    fields.turn && `of turn ${fields.turn}`,
    fields.force && 'by force',
    behindOutsider && 'behind an outsider',
  ];
  const event = { type: verb, by, outsiderHasFloor: behindOutsider, token: fields.turn, ...fields };
  const act = (hr) => hr.conch()[verb](verb === 'give' ? sessionOf(fields.waiter) : fields);
  return move(name.filter(Boolean).join(' '), event, (world) =>
    statusOf(behindOutsider ? world.visit(tied(), act) : act(world.hr)),
  );
}

export const namesOtherTurn = ['bump', 'clear'].map((verb) => operator(verb, { turn: 99 }));

export const probed = (name, verdict, owner) =>
  move(`${name} is probed: ${verdict}`, { type: 'ownerProbed', owner, verdict }, async (world) => {
    await world.probe(verdict, world.parties[name], (hr) => hr.conch().status());
  });

const claimOf = ({ ticket, session, process = identityOf(9) }) => ({
  type: 'claim',
  ticket,
  session,
  speaker: { token: ticket, processes: [process] },
});

export const claims = (place) =>
  move(`${place.ticket} takes up the grant`, claimOf(place), ({ parties: { [place.ticket]: party } }) =>
    party.runUntil('claim', () => party.floor && (party.floor.isOurs = true)),
  );

export const returnsTicket = (name) =>
  move(`${name} returns the ticket`, { type: 'returnTicket', ticket: name }, ({ hr, parties }) =>
    statusOf(hr.conch().leave(parties[name].ticket)),
  );

export const answers = (name, token) =>
  move(`${name} is answered`, { type: 'promptEnded', prompt: name, token }, async ({ hr, parties }) => {
    await hr.prompts.deny(parties[name].ticket);
  });

export function fromWaiter(place, isGrantee) {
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
export const holds = ann('holds', { type: 'hold' }, (turn) => turn.hold());
export const marks = ann('awaits a human', { type: 'mark', expiresInMs: MARK }, (turn) =>
  turn.markAwaitingHuman({ expiresIn: MARK }),
);
export const resolves = ann('resolves', { type: 'resolve' }, (turn) => turn.resolveAwaitingHuman());
export const resumes = ann('resumes', { type: 'resume' }, (turn) => turn.resume());
export const adopts = ann('adopts a child', { type: 'adopt', process: identityOf(7) }, (turn) =>
  turn.adopt(7),
);
export const releases = ann('releases', { type: 'release' }, (turn) => turn.release());

export const renews = move('ann renews', { type: 'renew', ...anns }, ({ parties: { ann } }) =>
  ann.runUntil('renew', ann.wake),
);

export const releasesLate = move(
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

export const childEnters = move(
  "ann's child enters her turn",
  { type: 'request', place: placeOf('ann child', 'caller'), token: 1 },
  async (world) => {
    const party = await arrive(world, 'ann child', { env: (await turnOf(world, 'ann')).env });
    return statusOf(party.run(() => acquire(party, 'ann')));
  },
);

export const asksAgain = move(
  'ann asks again',
  { type: 'request', place: placeOf('ann again', 'caller') },
  async ({ parties: { ann } }) => statusOf((ann.guest = ann.run((hr) => hr.conch().acquire('ann')))),
);

export const asksOnceMore = move(
  'ann asks once more',
  { type: 'request', place: placeOf('ann once more', 'caller') },
  ({ parties: { ann } }) => ann.runUntil('request', (hr) => hr.conch().acquire('ann', { wait: FOR_EVER })),
);

export const guestReleases = move(
  "ann's guest releases",
  { type: 'release', token: 1, speaker: 'ann again' },
  ({ parties: { ann } }) => statusOf(ann.run(async () => (await ann.guest).turn.release())),
);
