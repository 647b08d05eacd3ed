import { taskMachine } from '../../src/machines/task/machine.js';
import { resolveConfig } from '../../src/runtime/config/config.js';
import { walkChart } from '../support/chart-walk.js';
import { processOf } from './prompt-examples.js';

export const defaultTerms = resolveConfig({}, {}).board.terms;
export const smallTerms = { ...defaultTerms, failures: 2, violations: 1, rateLimits: 1, recoveries: 1 };

/** The real chart, but for when its notes are full, which would take hundreds of steps to reach. */
export const smallTask = taskMachine.provide({
  guards: { notesAreFull: ({ event }) => event.text === 'One too many.' },
});

// Every claim has this token and this job, so they are those of the latest attempt, live or over.
const [token, job] = ['latest', 'latest'];
const by = 'ada';
const ITS_TIME = 10;
const missed = { id: 'prompt', about: 'Deploy?' };
const owner = { token, processes: [processOf(1)] };

const claim = (worker, terms) => ({
  type: 'claim',
  claim: { token, worker: 'w', afterSeq: 0, ...worker },
  terms,
});
export const supervised = (onExit, terms = smallTerms) => claim({ job: { id: job, onExit } }, terms);

const ends = (cause, exitCode) => ({
  type: 'workerEnded',
  job,
  ending: { cause, exitCode, reason: 'It ended.' },
});
export const exits = (exitCode) => ends('exited', exitCode);

const reportsWith = (fields) =>
  ['complete', 'requestReview', 'fail', 'raiseHand', 'heartbeat'].map((type) => ({
    type,
    text: 'A report.',
    ...fields,
  }));

const fromAnyWorker = [
  ...reportsWith({ token }),
  ...reportsWith({ token, missed }),
  ...reportsWith({ token: 'older' }),
];
const fromJob = [
  ...[0, 1, 75, 78].map(exits),
  ...['returned', 'crashed', 'lost', 'interrupted', 'cannotStart'].map((cause) => ends(cause)),
  { ...exits(0), missed },
  { ...exits(1), job: 'older' },
];
const HOUR = 3_600_000;
/** Two waits make a day. */
const pausing = { ...smallTerms, rateLimitWaitMs: 12 * HOUR };
const aboutLimits = [
  ...[{ token }, { token, resetsAt: 48 * HOUR }, { token, missed }, { token: 'older' }].map((fields) => ({
    type: 'pause',
    text: 'A limit.',
    ...fields,
  })),
  { type: 'resume', by },
];
export const meetsLimit = aboutLimits[0];
const fromDriver = ['latest', 'older'].flatMap((token) => [
  { type: 'record', token, usage: { costUsd: 1 } },
  { type: 'cannotWork', token, text: 'Not signed in.' },
]);
const fromProber = [
  { type: 'imported' },
  ...['alive', 'gone', 'unknown'].map((verdict) => ({ type: 'ownerProbed', owner, verdict })),
  { type: 'ownerProbed', owner: { ...owner, token: 'older' }, verdict: 'gone' },
];
const fromHuman = [
  ...['block', 'accept', 'requestChanges', 'cancel', 'archive'].map((type) => ({
    type,
    by,
    text: 'Why.',
  })),
  { type: 'merge', by, owner, leaseMs: 1 },
  ...[token, 'older'].map((token) => ({ type: 'mergeEnded', token, by })),
  { type: 'merged', by, into: 'main', commit: 'saved' },
  ...['accept', 'requestChanges', 'unblock', 'block'].map((type) => ({
    type,
    by,
    text: 'Why.',
    attempt: -1,
  })),
  { type: 'unblock', by, at: 0 },
  { type: 'unblock', by, at: ITS_TIME },
  { type: 'unblock', by, at: ITS_TIME, approve: true },
  { type: 'comment', by, text: 'Noted.' },
  { type: 'comment', by, text: 'One too many.' },
];
/** Of these agents, the planner added the task, and the worker has its latest claim. */
const planner = { id: 'planner' };
const fromAgents = [planner, { id: 'worker', token }, { id: 'stranger', token: 'older' }].flatMap((agent) =>
  [
    ...[
      'block',
      'unblock',
      'accept',
      'requestChanges',
      'cancel',
      'archive',
      'comment',
      'merge',
      'merged',
    ].map((type) => ({
      type,
    })),
    { type: 'link', parent: { id: 'mum', isDone: false } },
    { type: 'unlink', parent: 'mum' },
  ].map((act) => ({ ...act, by: agent.id, agent, text: 'Why.' })),
);
const fromChecker = [
  {
    type: 'beginCheck',
    claim: { token, worker: 'check', afterSeq: 0, job: { id: job, onExit: 'complete' } },
  },
  { type: 'workSaved', job, work: { commit: 'saved', isEmpty: false } },
  { type: 'workLeftBehind', job, text: 'It left a stash.' },
  { type: 'accept', by, tip: { commit: 'later', isEmpty: false } },
];
const aboutParent = (id) => [
  { type: 'link', parent: { id, isDone: false } },
  { type: 'link', parent: { id, isDone: true } },
  { type: 'unlink', parent: id, by },
  { type: 'parentDone', parent: id },
];

/** `add` is sent in the transaction that makes a task, so nothing else can come first. */
export function walkTask(events, parents = []) {
  const adds = [0, ITS_TIME].map((at) => ({ type: 'add', at, parents, agent: planner }));
  return walkChart(smallTask, {
    input: { board: 'board', title: 'Task', priority: 0, notBefore: ITS_TIME },
    events: (snapshot) => (snapshot.matches('new') ? adds : events),
    // Attempts, notes and children only ever grow, and a guard reads no more than how the last attempt ended.
    essence: ({ parents, waitingOn, claim, spent, block, handovers, terms, attempts, work, pause }) => [
      pause && [pause.waitedMs, pause.until !== undefined],
      terms?.check && [attempts.at(-1)?.outcome === 'review', work],
      parents.toSorted(),
      waitingOn.toSorted(),
      claim && [claim.job, claim.owner],
      spent,
      block && [block.missed],
      events.includes(fromAgents[0]) && handovers > 0,
    ],
  });
}

const always = [...fromAnyWorker, ...fromHuman, { type: 'addChildren', children: ['child'] }];
const reclaiming = { ...smallTerms, reclaim: true };

const checking = { ...smallTerms, check: 'npm test' };

/** Everything at once would take minutes, so the workers come in small casts. */
const walks = [
  walkTask([supervised('review'), exits(0), exits(78), ...fromHuman, ...fromAgents, ...aboutParent('mum')]),
  walkTask([supervised('review'), ...always, ...fromJob, ...aboutParent('mum')]),
  walkTask([supervised('complete'), claim({ owner }, smallTerms), ...always, ...fromJob, ...fromProber]),
  walkTask([
    supervised('complete', checking),
    ...reportsWith({ token }),
    ...fromHuman,
    ...fromJob,
    ...fromChecker,
    { ...meetsLimit, token: 'older' },
    { type: 'block', by, agent: { id: 'worker', token } },
  ]),
  walkTask([supervised('complete', pausing), ...aboutLimits, ...fromDriver, ...fromHuman, ...fromJob]),
  walkTask([
    claim({ owner }, pausing),
    meetsLimit,
    { type: 'complete', token },
    { type: 'parentDone', parent: 'mum' },
    ...fromHuman,
    ...fromAgents,
  ]),
  walkTask([supervised('fail', reclaiming), claim({}, reclaiming), ...always, ...fromJob]),
  walkTask(
    [supervised('complete'), exits(0), exits(78), ...fromHuman, ...['mum', 'dad'].flatMap(aboutParent)],
    [{ id: 'mum', isDone: false }],
  ),
];

export const nodes = walks.flatMap((walk) => walk.nodes);
export const steps = walks.flatMap((walk) => walk.steps);
