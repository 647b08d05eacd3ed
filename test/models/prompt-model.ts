import { expect } from 'vitest';
import { promptMachine } from '../../src/machines/index.js';
import { decisionsOf } from '../../src/machines/prompt/decisions.js';
import {
  ABORTS,
  cancel,
  claiming,
  CLAIMS,
  config,
  declines,
  edits,
  EDITS,
  EXPIRY,
  floorComes,
  forbidsEdit,
  fromAnyone,
  fromRunner,
  insists,
  INSISTS,
  LAPSE,
  LEASE,
  overruled,
  prunes,
  raising,
  RUNNER_ENDINGS,
  settle,
  WAIT,
} from './prompt-moves.js';
import { stories } from './vote-moves.js';
import { did, IMPORTED, imported, topState, walkModel } from './world.js';

const plainInputs = ['guard', 'ask', 'question'].flatMap((kind) =>
  [undefined, { name: 'default', waitMs: WAIT }].map((conch) => ({
    kind,
    conch,
    tool: kind === 'guard' || (kind === 'ask' && !conch) ? 'deploy' : undefined,
    title: 'Go on?',
    inputDigest: 'asked',
    choices: kind === 'question' ? ['yes', 'no'] : undefined,
    expiresInMs: EXPIRY,
    lapsesInMs: LAPSE,
    leaseMs: LEASE,
  })),
);

const inputs = [
  ...plainInputs,
  ...plainInputs.filter(({ kind }) => kind !== 'ask').map((input) => ({ ...input, story: 'approvers' })),
  { ...plainInputs[0], story: 'lateTerms' },
  // As a retry that the first release allowed, it lapses before it can come back to the inbox.
  { ...plainInputs[0], lapsesInMs: 1 },
];

function moves(snapshot, path) {
  if (path.input.lapsesInMs === 1) return towardsRetry(snapshot, path);
  if (path.input.story) return stories[path.input.story](snapshot, path);
  if (snapshot.matches('new')) return raising(path.input);
  if (did(path, IMPORTED)) return [settle('retry', 'unknown')].filter(() => snapshot.matches('unknown'));
  if (did(path, INSISTS) || snapshot.context.pruned) return [];
  if (did(path, EDITS)) return [forbidsEdit].filter(() => snapshot.matches('approved'));
  // A child is on record for good. The runner's moves here are for a runner without one.
  if (snapshot.context.runner?.processes.length > 1) return fromRunner(snapshot, path).slice(0, 2);
  const mayRun = !path.input.conch;
  return [
    fromAnyone,
    // A runner whose function has stopped has no process left to be seen alive.
    snapshot.context.runner?.processes.length !== 0 && settle('done', 'alive'),
    snapshot.hasTag('undecided') && path.input.tool && overruled,
    snapshot.matches('pending') && path.input.kind === 'ask' && path.input.tool && [edits, declines],
    snapshot.matches('approved') &&
      snapshot.context.decision.by === 'rule' &&
      !snapshot.context.runner &&
      insists,
    snapshot.hasTag('open') && cancel,
    snapshot.matches('answered') && mayRun && prunes,
    snapshot.matches('queued') && floorComes,
    snapshot.hasTag('claimable') && mayRun && claiming,
    (snapshot.hasTag('claimable') || snapshot.matches('running')) && mayRun && imported,
    snapshot.matches('unknown') && [settle('done', 'unknown'), settle('retry', 'unknown')],
    fromRunner(snapshot, path),
  ];
}

function towardsRetry(snapshot, path) {
  if (snapshot.matches('new')) return raising(path.input).flat().slice(1, 2);
  if (snapshot.matches({ approved: 'unclaimed' })) return [imported];
  return [snapshot.matches('unknown') && settle('retry', 'unknown')];
}

async function setUp(world) {
  world.calls = 0;
  if (world.input.conch) await (await world.spawn()).run((hr) => hr.conch().acquire('another'));
}

async function check(world, snapshot) {
  const isSubject = ({ title }) => title === 'Go on?';
  const [prompt, ...others] = (await world.hr.prompts.list()).filter(isSubject);
  world.id = prompt?.id;
  expect(others).toEqual([]);
  expect(prompt?.state ?? 'new').toBe(topState(snapshot));
  expect(prompt?.overdue ?? false).toBe(snapshot.matches({ running: 'overdue' }));
  expect(Boolean(prompt?.notRun)).toBe(snapshot.hasTag('notRun'));
  expect(prompt?.answer).toBe(snapshot.context.decision?.text);
  expect((await world.hr.inbox()).filter(isSubject)).toHaveLength(snapshot.hasTag('needsHuman') ? 1 : 0);
  const votesIn = (sets) => sets?.map(({ votes }) => votes);
  if (!snapshot.matches('unknown'))
    expect(votesIn(prompt?.approvers)).toEqual(votesIn(snapshot.context.quorums));
  expect(prompt?.decisions.map(({ type }) => type) ?? []).toEqual(
    decisionsOf(snapshot.context).map(({ type }) => type),
  );
  if (snapshot.context.decision?.type !== 'approve') expect(world.calls).toBe(0);
  if (!snapshot.context.settlement) expect(world.calls).toBeLessThanOrEqual(1);
}

export const walkPrompt = (newStorage) =>
  walkModel(promptMachine, newStorage, {
    config,
    inputs,
    moves,
    setUp,
    isSubject: ({ request }) => request.title === 'Go on?',
    check,
    essence: ({ decision, runner, settlement, quorums, requesters, editable, edit, pruned }, { past }) => [
      [
        quorums?.map(({ votes, settlers, escalatedAt }) => [votes, settlers, escalatedAt.length]),
        requesters,
        editable,
        edit,
      ],
      decision?.type,
      pruned !== undefined,
      // Only before a run does it matter who approved.
      !runner && decision?.by === 'rule',
      did({ past }, EDITS),
      did({ past }, INSISTS),
      runner?.processes.length,
      settlement?.as,
      did({ past }, IMPORTED),
      past.findLast(({ type }) => [CLAIMS, ABORTS, ...RUNNER_ENDINGS].includes(type))?.type,
    ],
  });
