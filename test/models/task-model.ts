import { expect } from 'vitest';
import { taskMachine } from '../../src/machines/index.js';
import { MOST_NOTES } from '../../src/machines/task/protocol.js';
import { Board } from '../../src/runtime/board/board.js';
import { virtualClock } from '../../src/testing/index.js';
import { deferred } from '../support/runtime.js';
import { configOf, identityOf } from './process.js';
import { did, imported, move, statusOf, topState, walkModel } from './world.js';

const board = { failures: 2, violations: 1, rateLimits: 1, recoveries: 1, wedgedAfter: '300d' };
const config = { board, jobs: { lease: 1 } };
const termsWith = (reclaim) => configOf({ board: { ...board, reclaim } }).board.terms;
const [terms, reclaimingTerms] = [false, true].map(termsWith);
const ITS_TIME = virtualClock().now() + 3_600_000;

const by = 'ada';
const text = 'Why.';
const [token, job] = ['latest', 'latest'];
const owner = { token, processes: [identityOf(1)] };
const missed = { id: 'prompt', about: 'Deploy?' };

const add = move(
  'it is added',
  { type: 'add', parents: [] },
  async ({ hr, input: { notBefore, check, workspace } }) => {
    await hr.board().add({ key: 'mum', title: 'Its parent', assignee: 'another' });
    await hr.board().add({
      key: 'it',
      title: 'It',
      assignee: 'us',
      at: notBefore && new Date(notBefore),
      check,
      workspace: workspace?.type,
    });
  },
);

const human = (name, event, act) =>
  move(`a human ${name}`, { by, text, ...event }, ({ hr }) => statusOf(act(hr.board())));

const decisions = (attempt, how) => [
  human(`unblocks ${how}`, { type: 'unblock', attempt }, (it) => it.unblock('it', { note: text, attempt })),
  human(`accepts ${how}`, { type: 'accept', attempt }, (it) => it.accept('it', { attempt })),
  human(`asks for changes ${how}`, { type: 'requestChanges', attempt }, (it) =>
    it.requestChanges('it', { feedback: text, attempt }),
  ),
];

const stopsTooLate = human('stops an attempt that is over', { type: 'block', attempt: 99 }, (it) =>
  it.block('it', { reason: text, attempt: 99 }),
);

const fromHuman = [
  human('blocks', { type: 'block' }, (it) => it.block('it', { reason: text })),
  human('cancels', { type: 'cancel' }, (it) => it.cancel('it')),
  human('archives', { type: 'archive' }, (it) => it.archive('it')),
  decisions(undefined, 'it'),
];
const fromOutdatedHuman = [
  decisions(99, 'after another attempt'),
  human('approves a missed call', { type: 'unblock', approve: true }, (it) =>
    it.unblock('it', { note: text, approve: true }),
  ),
];

const fromAgent = Object.entries({
  block: { options: { reason: text } },
  unblock: {},
  accept: {},
  requestChanges: { options: { feedback: text } },
  cancel: {},
  archive: {},
  link: { options: { after: 'mum' }, parent: { id: 'mum', isDone: false } },
  unlink: { options: { after: 'mum' }, parent: 'mum' },
}).map(([type, { options, parent }]) =>
  move(`an agent tries to ${type}`, { type, by, agent: { id: by }, text, parent }, ({ hr }) =>
    statusOf(Board.forAgent(hr.board(), by)[type]('it', options)).catch(({ code }) => code),
  ),
);

const MUM_IS_DONE = 'its parent gets done';
const aboutFamily = ({ context }, path) => [
  human('links', { type: 'link', parent: { id: 'mum', isDone: did(path, MUM_IS_DONE) } }, (it) =>
    it.link('it', { after: 'mum' }),
  ),
  human('unlinks', { type: 'unlink', parent: 'mum' }, (it) => it.unlink('it', { after: 'mum' })),
  move('a child is added', { type: 'addChildren', children: ['child'] }, async ({ hr }) => {
    await hr.board().add({ title: 'Its child', after: 'it', assignee: 'nobody' });
  }),
  context.waitingOn.length > 0 &&
    move(MUM_IS_DONE, { type: 'parentDone', parent: 'mum' }, async ({ hr }) => {
      await (await hr.board().claim({ worker: 'another', assignee: 'another' })).attempt.complete();
    }),
];

const comment = { type: 'comment', by, text };
const fillsNotes = move('comments fill it', Array(MOST_NOTES).fill(comment), async ({ hr }) => {
  await Promise.all(Array.from({ length: MOST_NOTES }, () => hr.board().comment('it', text)));
});
const overfillsNotes = move('one more comment comes', comment, ({ hr }) =>
  statusOf(hr.board().comment('it', text)).catch(({ code }) => (code === 'limit_exceeded' ? 'full' : code)),
);

const claimOf = (claim, terms) => ({ type: 'claim', claim: { token, worker: 'us', ...claim }, terms });

const claims = (name, { detached = false, reclaim = false }) =>
  move(name, claimOf(detached ? {} : { owner }, reclaim ? reclaimingTerms : terms), async (world) => {
    world.worker = await world.spawn({ config: { board: { ...board, reclaim } } });
    const claimed = await world.worker.run((hr) =>
      hr.board().claim({ worker: 'us', assignee: 'us', detached }),
    );
    world.token = claimed.attempt.token;
  });

const dispatches = (onExit) =>
  move(
    `a dispatcher claims it, to ${onExit} on exit`,
    claimOf({ job: { id: job, onExit } }, terms),
    async (world) => {
      const stop = new AbortController();
      const options = { command: ['agent'], assignee: 'us', onExit, signal: stop.signal };
      world.worker = { ...(await world.spawn()), stop };
      world.children.letStart();
      const opened = world.children.nextOpened();
      await world.worker.run((hr) => (world.inBackground(hr.board().work(options)), opened));
      world.token = world.children.latest.env.HANDRAISE_ATTEMPT;
      world.job = (await world.hr.board().get('it')).attempt.job;
    },
  );

async function missAPrompt(world) {
  const { session } = await world.hr.board().get('it');
  await world.hr.session(session).raise({ title: 'Deploy?', expiresIn: 1 });
  world.now += 1;
}

const REPORTS = { complete: 'complete', requestReview: 'requestReview', fail: 'fail', raiseHand: 'block' };

const reports = (how, fields) =>
  Object.entries(REPORTS).map(([type, method]) =>
    move(`${how} ${method}`, { type, text, ...fields }, async (world) => {
      if (fields.missed) await missAPrompt(world);
      const attempt = await world.hr.board().attempt('it', fields.token === token ? world.token : 'older');
      return statusOf(attempt[method](method === 'block' ? { reason: text } : {}));
    }),
  );

const fromWorker = [
  reports('its worker says', { token }),
  move('its worker sends a heartbeat', { type: 'heartbeat', token }, async (world) =>
    statusOf((await world.hr.board().attempt('it', world.token)).heartbeat()),
  ),
];
const fromOlderWorker = reports('an older worker says', { token: 'older' });
const afterMissedPrompt = reports('a prompt expires, and its worker says', { token, missed });

const probed = (verdict) =>
  move(`its claimer is probed: ${verdict}`, { type: 'ownerProbed', owner, verdict }, async (world) => {
    await world.probe(verdict, world.worker, (hr) => hr.board().get('it'));
  });

const ended = (cause, exitCode, fields) => ({
  type: 'workerEnded',
  job,
  ending: { cause, exitCode, reason: text },
  ...fields,
});
const exit = (world, code) => world.worker.runUntil('workerEnded', () => world.children.latest.finish(code));
const exits = (code) =>
  move(`its worker exits with ${code}`, ended('exited', code), (world) => exit(world, code));

const fromDispatcher = [
  move('its dispatcher is stopped', ended('interrupted'), (world) => {
    world.children.latest.finishWhenAsked(143);
    return world.worker.runUntil('workerEnded', () => world.worker.stop.abort());
  }),
  move('its dispatcher cannot be probed, and lets its lease lapse', ended('lost'), async (world) => {
    world.now += 1;
    await world.probe('unknown', world.worker, (hr) => hr.board().jobUsage(world.job));
  }),
];

const blocksAsItself = move(
  'its worker blocks it, as any task is blocked',
  { type: 'block', by, text, agent: { id: 'worker', token } },
  async (world) => {
    const env = { HANDRAISE_TASK: (await world.hr.board().get('it')).id, HANDRAISE_ATTEMPT: world.token };
    return world.visit({ env }, (hr) => statusOf(hr.board().block('it', { reason: text })));
  },
);

const fromSupervisedWorker = [
  blocksAsItself,
  [1, 75, 78].map(exits),
  move('a prompt expires, and its worker exits', ended('exited', 0, { missed }), async (world) => {
    await missAPrompt(world);
    await exit(world, 0);
  }),
  fromDispatcher,
];

const DAY = 86_400_000;
const withAttempt = (act) => async (world) =>
  statusOf(act(await world.hr.board().attempt('it', world.token), world));
const meetsLimit = (name, fields, resetsInMs) =>
  move(
    name,
    { type: 'pause', token, text, ...fields, resetsAt: resetsInMs && virtualClock().now() + resetsInMs },
    async (world) => {
      if (fields.missed) await missAPrompt(world);
      const until = resetsInMs && new Date(virtualClock().now() + resetsInMs);
      return withAttempt((attempt) => attempt.pause({ reason: text, until }))(world);
    },
  );
const meetsShortLimit = meetsLimit('its worker meets a usage limit', {});
const usage = { costUsd: 1 };
const records = [
  move(
    'its worker records its usage',
    { type: 'record', token, usage },
    withAttempt((attempt) => attempt.record({ usage })),
  ),
  move('a stranger records usage', { type: 'record', token: 'older', usage }, async ({ hr }) =>
    statusOf((await hr.board().attempt('it', 'older')).record({ usage })),
  ),
];
const cannotWork = move(
  'its worker cannot work',
  { type: 'cannotWork', token, text },
  withAttempt((attempt) => attempt.cannotWork({ reason: text })),
);
/** The other task is claimed first, while the worker is not yet paused. */
const OTHER_RUNS = 'its worker takes another task too';
const takesAnother = move(OTHER_RUNS, [], async (world) => {
  await world.hr.board().add({ key: 'other', title: 'Another', assignee: 'other' });
  world.other = (await world.hr.board().claim({ worker: 'us', assignee: 'other' })).attempt.token;
});
const resumes = move(
  'a human ends the pause of the other task',
  { type: 'resume', by },
  async ({ hr, other }) => {
    await (await hr.board().attempt('other', other)).pause({ reason: text });
    await hr.board().unblock('other');
  },
);

const work = { commit: 'saved', isEmpty: false };

/** Worktrees whose work is saved only when the path says so. */
function fakeWorkspaces(world) {
  world.saving = deferred();
  world.ending.signal.addEventListener('abort', () => world.saving.resolve(() => work));
  return {
    prepare: async () => '/',
    placeOf: () => ({ folder: '/' }),
    isHere: () => true,
    lineAfterCheck() {},
    save: async () => (await world.saving.promise)(),
    async tipOf() {},
    async merge(tasks) {
      const { gitIsSlow } = world;
      world.gitIsSlow = false;
      if (gitIsSlow) await world.gitIsDone.promise;
      return { status: 'merged', tasks: tasks.map(({ id, commit }) => ({ id, commit, into: 'main' })) };
    },
    async cleanUp() {},
  };
}

const CHECK_BEGINS = 'its check begins';
const checkClaim = { token: 'of the check', worker: 'check', job: { id: job, onExit: 'complete' } };
const checkBegins = move(CHECK_BEGINS, { type: 'beginCheck', claim: checkClaim }, async (world) => {
  await world.worker.runUntil('beginCheck');
  world.job = (await world.hr.board().get('it')).checking.job;
});
const fromSaving = [
  move('its work is saved', { type: 'workSaved', job, work }, async (world) => {
    const opened = world.children.nextOpened();
    await world.worker.run(() => (world.saving.resolve(() => work), opened));
  }),
  move('its work cannot be saved', { type: 'workLeftBehind', job, text }, (world) =>
    world.worker.runUntil('workLeftBehind', () =>
      world.saving.resolve(() => Promise.reject(new Error(text))),
    ),
  ),
];

const merge = (board) =>
  board.merge({ tasks: ['it'] }).then(({ status }) => (status === 'merged' ? 'recorded' : 'conflict'));
const merger = { token: 'merger', processes: [identityOf(1)] };
const mergeBegins = { type: 'merge', by, owner: merger, leaseMs: terms.leaseMs };
const mergeEnds = [
  { type: 'merged', by, into: 'main', commit: work.commit },
  { type: 'mergeEnded', token: merger.token },
];
const mergesArchived = move('a human merges it', [mergeBegins, ...mergeEnds], ({ hr }) => merge(hr.board()));
const beginsMerge = move('a human begins to merge it', mergeBegins, async (world) => {
  Object.assign(world, { gitIsSlow: true, gitIsDone: deferred() });
  world.ending.signal.addEventListener('abort', world.gitIsDone.resolve);
  world.merger = await world.spawn();
  await world.merger.runUntil('merge', (hr) => world.inBackground(merge(hr.board())));
});
const whileMerging = [
  move('git finishes the merge', mergeEnds, (world) =>
    world.merger.runUntil('mergeEnded', world.gitIsDone.resolve),
  ),
  ['gone', 'unknown'].map((verdict) =>
    move(
      `its merger is probed: ${verdict}`,
      { type: 'ownerProbed', owner: merger, verdict },
      async (world) => {
        await world.probe(verdict, world.merger, (hr) => hr.board().get('it'));
      },
    ),
  ),
  imported,
];
const cannotMerge = [
  move('a human merges it too soon', mergeBegins, ({ hr }) => merge(hr.board())),
  move('an agent tries to merge', { ...mergeBegins, agent: { id: by } }, ({ hr }) =>
    merge(Board.forAgent(hr.board(), by)).catch(({ code }) => code),
  ),
];

/** Everything at once would take minutes to search, so the moves come in small casts. */
const casts = {
  scheduled: (snapshot) => [fromHuman, snapshot.matches('blocked') && [fromOutdatedHuman, fromAgent]],
  commented: ({ context }) => [context.noteCount === undefined ? fillsNotes : overfillsNotes],
  claimed: (snapshot) => [
    fromHuman,
    snapshot.matches('review') || snapshot.matches('done') ? fromOutdatedHuman : [],
    snapshot.hasTag('claimable') && [
      claims('a caller claims it', {}),
      claims('a caller claims it, detached', { detached: true }),
      claims('a caller that reclaims claims it', { detached: true, reclaim: true }),
    ],
    snapshot.context.attemptCount > 0 && [fromWorker, fromOlderWorker],
    snapshot.matches('running') && [
      afterMissedPrompt,
      imported,
      snapshot.context.claim.owner && ['gone', 'unknown'].map(probed),
    ],
  ],
  dispatched: (snapshot) => [
    snapshot.hasTag('claimable') && ['review', 'complete', 'fail'].map(dispatches),
    snapshot.context.claim && exits(0),
    snapshot.matches('running') && [fromWorker, fromSupervisedWorker],
  ],
  checked: (snapshot, path) => [
    snapshot.context.attemptCount === 0 && dispatches('complete'),
    snapshot.matches('running.supervised') && fromWorker,
    snapshot.matches('running.checking.workerLingers') && [
      fromWorker,
      fromHuman,
      fromAgent,
      cannotMerge,
      stopsTooLate,
      meetsShortLimit,
      exits(0),
    ],
    snapshot.hasTag('checkable') && !did(path, CHECK_BEGINS) && checkBegins,
    snapshot.matches('running.checking.underWay') &&
      (snapshot.context.work ? [[0, 1].map(exits), fromDispatcher] : fromSaving),
    snapshot.hasTag('done') && fromHuman,
    snapshot.matches('done.atRest') && beginsMerge,
    snapshot.matches('done.merging') && whileMerging,
    snapshot.matches('archived.done') && mergesArchived,
  ],
  limited: (snapshot, path) => [
    fromHuman,
    snapshot.context.attemptCount === 0 && claims('a caller claims it', {}),
    snapshot.context.attemptCount > 0 && [records, cannotWork, meetsShortLimit],
    snapshot.matches('running.claimed.leased') && [
      !did(path, OTHER_RUNS) && takesAnother,
      meetsLimit('its worker meets a limit of two days', {}, 2 * DAY),
      meetsLimit('a prompt expires, and its worker meets a limit', { missed }),
    ],
    snapshot.hasTag('pausesAgent') && did(path, OTHER_RUNS) && resumes,
  ],
  unusable: (snapshot) => [
    snapshot.hasTag('claimable') && dispatches('review'),
    snapshot.matches('running') && cannotWork,
  ],
  related: (snapshot, path) => [
    fromHuman,
    aboutFamily(snapshot, path),
    snapshot.hasTag('claimable') && dispatches('complete'),
    snapshot.matches('running') && [0, 78].map(exits),
  ],
};

async function check({ hr }, snapshot) {
  const task = await hr.board().get('it');
  expect(task?.state ?? 'new').toBe(topState(snapshot));
  if (!task) return;
  const { waitingOn, attempts, noteCount = 0 } = snapshot.context;
  expect(task.block?.kind).toBe(
    ['forHuman', 'breaker', 'escalated', 'paused'].find((blocked) => snapshot.matches({ blocked })),
  );
  expect(task.attempt?.overdue ?? false).toBe(snapshot.matches('running.claimed.overdue'));
  expect(task.waitingOn.map(({ key }) => key)).toEqual(waitingOn);
  expect(task.attempts.map(({ outcome }) => outcome)).toEqual(attempts.map(({ outcome }) => outcome));
  expect(task.comments).toHaveLength(noteCount);
}

export const walkTask = (newStorage) =>
  walkModel(taskMachine, newStorage, {
    config,
    async setUp(world) {
      world.workspaces = fakeWorkspaces(world);
      await world.reopen();
    },
    inputs: Object.keys(casts).map((cast) => ({
      cast,
      key: 'it',
      notBefore: cast === 'scheduled' ? ITS_TIME : undefined,
      ...(cast === 'checked' && { check: 'npm test', workspace: { type: 'worktree' } }),
    })),
    isSubject: ({ spec }) => spec.key === 'it',
    moves: (snapshot, path) => (snapshot.matches('new') ? [add] : casts[path.input.cast](snapshot, path)),
    check,
    essence: (
      {
        parents,
        waitingOn,
        claim,
        terms,
        spent,
        block,
        noteCount,
        attemptCount,
        work,
        attempts,
        spec,
        pause,
      },
      path,
    ) => [
      [pause?.waitedMs, did(path, OTHER_RUNS)],
      spec.check && [work, attempts.at(-1)?.outcome],
      [parents, waitingOn, did(path, MUM_IS_DONE)],
      claim && [claim.job, claim.owner, terms.reclaim],
      [spent, block?.missed, attemptCount > 0, noteCount === MOST_NOTES],
    ],
  });
