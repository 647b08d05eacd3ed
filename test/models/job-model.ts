import { lastValueFrom } from 'rxjs';
import { expect } from 'vitest';
import { jobMachine } from '../../src/machines/index.js';
import { Handraise } from '../../src/runtime/handraise.js';
import { deferred } from '../support/runtime.js';
import { identityOf } from './process.js';
import { did, IMPORTED, imported, move, topState, walkModel } from './world.js';

const [LEASE, LIMIT, GRACE, WIND_DOWN, HUMAN_WAIT] = [10_000, 20_000, 20_000, 30_000, 40_000];
const CLAMP_MARGIN = 60_000;
const FOR_EVER = 300 * 86_400_000;
const config = {
  jobs: { lease: LEASE, grace: GRACE },
  board: { windDown: WIND_DOWN, wedgedAfter: FOR_EVER },
};

const token = 'supervisor';
const supervisor = { token, processes: [identityOf(1)] };
const child = identityOf(2);

const casts = {
  queued: {},
  command: {},
  handler: {},
  limited: { timeLimitMs: LIMIT },
  watched: { wedgedAfterMs: LIMIT },
  dispatched: { wedgedAfterMs: FOR_EVER },
};
const inputs = Object.entries(casts).map(([cast, limits]) => ({
  cast,
  request: { key: 'it', graceMs: GRACE, leaseMs: LEASE, ...limits },
  supervisor,
}));

async function create(world) {
  const { cast, request } = world.input;
  const process = (world.supervisor = await world.spawn());
  const pool = process.hr.jobs({ concurrency: 1 });
  const until = (released) => ({
    handler() {
      world.ending.signal.addEventListener('abort', released.resolve);
      return world.ending.signal.aborted || released.promise;
    },
  });
  if (cast === 'dispatched') {
    await world.hr.board().add({ key: 'task', title: 'Task' });
    return process.runUntil('admit', (hr) => hr.board().work({ command: ['agent'] }));
  }
  if (cast === 'queued') await process.run(() => pool.start(until((world.slot = deferred()))));
  const work = cast === 'handler' ? until((world.returned = deferred())) : { command: ['agent'] };
  await process.runUntil(cast === 'queued' ? 'enqueue' : 'admit', () =>
    pool.start({ id: 'it', timeLimit: request.timeLimitMs, wedgedAfter: request.wedgedAfterMs, ...work }),
  );
}

/** The supervisor runs until it has sent the last of these events. */
function supervised(name, events, act = () => {}) {
  const list = [events].flat().map((event) => ({ token, ...event }));
  return move(name, list, (world) => world.supervisor.runUntil(list.at(-1).type, () => act(world)));
}

const ending = (cause, exitCode) => ({ ending: { cause, exitCode, reason: 'Why.' } });
const neverRan = { type: 'end', ...ending('cannotStart') };
const letStart = ({ children }) => children.letStart();

const starts = supervised('it starts', { type: 'start', child }, letStart);

const checksIn = supervised(
  'its supervisor checks in',
  { type: 'checkIn', awakeMs: Infinity, active: false },
  (world) => world.supervisor.wake(),
);

const exits = (code) =>
  supervised(`it exits with ${code}`, { type: 'end', ...ending('exited', code) }, ({ children }) =>
    children.latest.finish(code),
  );

const CANCELS = 'another process cancels it';
const cancels = move(CANCELS, { type: 'cancel', cause: 'cancelled', reason: 'Why.' }, async (world) => {
  await (await world.spawn()).runUntil('cancel', async (hr) => (await hr.jobs().get('it')).cancel());
});

const probed = (verdict) =>
  move(
    `its supervisor is probed: ${verdict}`,
    { type: 'ownerProbed', owner: supervisor, verdict },
    async (world) => {
      await world.probe(verdict, world.supervisor, (hr) => hr.board().jobUsage(world.runId));
    },
  );

const adopt = { type: 'adopt', supervisor };
const recover = (hr) => hr.jobs().recover();
const adoptions = [
  move('a successor adopts it', adopt, async (world) => {
    world.supervisor = await world.spawn();
    await world.supervisor.runUntil('adopt', recover);
  }),
  move('two successors race for it', [adopt, adopt], async (world) => {
    const [quick, slow] = [await world.spawn(), await world.spawn()];
    await slow.runUntilItWrites(recover);
    await quick.runUntil('adopt', recover);
    await slow.runUntil('adopt');
    world.supervisor = quick;
  }),
];

/** From a process that the command has started. */
const inside = (name, event, act) =>
  move(name, event, (world) => world.visit({ env: world.children.latest.env }, (hr) => act(hr.currentJob())));

const reports = [
  inside('it sends a heartbeat', { type: 'heartbeat' }, (job) => job.heartbeat()),
  inside('it reports progress', { type: 'progress', text: 'Halfway.' }, (job) => job.progress('Halfway.')),
];
const savesResume = inside('it saves a resume record', { type: 'saveResume' }, (job) => job.saveResume({}));

const WAITS = 'it waits on a human';
const waits = move(
  WAITS,
  { type: 'waitOpened', wait: 'w', longestMs: HUMAN_WAIT + CLAMP_MARGIN },
  async (world) => {
    world.answer = deferred();
    world.waiter = await world.spawn({ env: world.children.latest.env });
    await world.waiter.runUntil('waitOpened', (hr) =>
      hr.session('agent').humanWait(() => world.answer.promise, { expiresIn: HUMAN_WAIT }),
    );
  },
);
const stopsWaiting = move('the human answers', { type: 'waitClosed', wait: 'w' }, ({ waiter, answer }) =>
  waiter.runUntil('waitClosed', answer.resolve),
);

const REPORTS = 'its worker reports';
const completes = move(REPORTS, { type: 'windDown', afterMs: WIND_DOWN }, async ({ hr }) => {
  // The worker may not have been started yet, so its token is read from the store.
  const [row] = await Handraise.engineOf(hr).stored.rows({ kind: 'task', limit: 1 });
  await (await hr.board().attempt('task', JSON.parse(row.snapshot).context.claim.token)).complete();
});

const GOES_ON = 'its supervisor goes on, too late';

function fromSupervisor(snapshot, path) {
  const { cast } = path.input;
  if (snapshot.matches('queued')) {
    return [
      checksIn,
      supervised('a slot comes free', { type: 'admit' }, ({ slot }) => slot.resolve()),
      move('a slot comes free, and the disk is full for a moment', { token, ...neverRan }, async (world) => {
        world.supervisor.failCommitOf('admit');
        await world.supervisor.runUntil('end', world.slot.resolve);
      }),
    ];
  }
  if (snapshot.matches('starting')) {
    if (cast === 'handler') return [supervised('it starts', { type: 'start' })];
    return [
      checksIn,
      starts,
      supervised('it cannot start', neverRan, ({ children }) =>
        children.letStart(new Error('No such program.')),
      ),
    ];
  }
  if (snapshot.context.startedAt === undefined) {
    const wasQueued = cast === 'queued' && !did(path, 'a slot comes free');
    const events = wasQueued ? { type: 'admit' } : { type: 'start', child };
    return [path.past.at(-1) === cancels && supervised(GOES_ON, events, letStart)];
  }
  if (snapshot.hasTag('finished')) return [];
  // A supervisor that sees a limit pass checks in before it does anything else.
  if (snapshot.hasTag('due')) return [checksIn];
  if (cast === 'handler')
    return [
      supervised('it returns', { type: 'end', ...ending('returned') }, ({ returned }) => returned.resolve()),
    ];
  return [
    [checksIn, exits(0), exits(1)],
    snapshot.matches('running') &&
      supervised('it exits, and leaves processes', { type: 'exit', ...ending('exited', 0) }, ({ children }) =>
        children.latest.exitLeavingProcesses(0),
      ),
  ];
}

function moves(snapshot, path) {
  const { cast } = path.input;
  const { context } = snapshot;
  if (path.past.length === 0)
    return [move('it is made', cast === 'queued' ? { type: 'enqueue' } : { type: 'admit', token }, create)];
  if (did(path, GOES_ON) || did(path, IMPORTED)) return [];
  if (!context.supervisor) return adoptions;
  if (cast === 'dispatched')
    return did(path, REPORTS) ? [] : [completes, snapshot.matches('starting') && starts];
  // Each look at a job that is due brings a check-in, so its supervisor may have one more on the way.
  if (cast === 'limited' || cast === 'watched') return context.ending ? [] : fromSupervisor(snapshot, path);
  return [
    fromSupervisor(snapshot, path),
    snapshot.hasTag('owned') && [
      !did(path, CANCELS) && cancels,
      probed('gone'),
      imported,
      path.now < context.leaseEndsAt ? { wait: LEASE } : probed('unknown'),
    ],
    context.child &&
      cast === 'command' && [
        savesResume,
        snapshot.matches('running') && [
          reports,
          did(path, WAITS) ? snapshot.hasTag('awaitsHuman') && stopsWaiting : waits,
        ],
      ],
  ];
}

async function check(world, snapshot) {
  const { hr, input } = world;
  if (snapshot.context.leaseEndsAt === 0) return;
  const job = input.cast === 'dispatched' ? undefined : await hr.jobs().get('it');
  world.runId ??= job?.runId ?? (await hr.board().get('task')).attempt.job;
  const journal = hr.events({ kind: 'job', id: world.runId, live: false });
  expect((await lastValueFrom(journal)).to).toBe(topState(snapshot));
  if (!job) return;
  expect(await job.state()).toBe(topState(snapshot));
  if (!snapshot.hasTag('finished')) return;
  expect(await job.result()).toMatchObject({
    status: snapshot.value.settled,
    cause: snapshot.context.ending.cause,
  });
}

export const walkJob = (newStorage) =>
  walkModel(jobMachine, newStorage, {
    config,
    inputs,
    isSubject: ({ request }) => request.key === 'it' || request.task !== undefined,
    moves,
    check,
    // A dispatcher's wedge timer is the same as any other job's.
    waitsForTimer: ({ context }) =>
      context.request.wedgedAfterMs !== FOR_EVER || context.windDownAt !== undefined,
    essence: ({ supervisor, child, ending, leaseEndsAt }, path) => [
      [supervisor, child, ending?.cause, path.now < leaseEndsAt, leaseEndsAt === 0],
      [GOES_ON, WAITS, IMPORTED].map((name) => did(path, name)),
    ],
  });
