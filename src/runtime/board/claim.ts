import * as z from 'zod';
import { nameArgument, parseArgument } from '../../base/arguments.js';
import { HandraiseError } from '../../base/error.js';
import { randomId } from '../../base/random-id.js';
import type { AttemptTerms, Claim } from '../../machines/task/protocol.js';
import type { Context } from '../context.js';
import { statesTagged } from '../engine/actor-kind.js';
import type { ActorReader } from '../engine/actor-reader.js';
import { newOwner } from '../engine/lease.js';
import { lineOrder } from '../engine/row-filter.js';
import type { Transaction } from '../engine/transaction.js';
import { Attempt } from './attempt.js';
import { agentPausedBy, pausedTasks } from './pauses.js';
import { drivenTaskOf } from './sender.js';
import { groupOfBoard, taskKind, type StoredTask } from './task-kind.js';
import { viewTask } from './task-view.js';

export interface ClaimOptions {
  /** Who claims, for the record. */
  worker: string;
  /** Takes only this assignee's tasks. */
  assignee?: string;
  /** The attempt does not end with this process. It lasts while heartbeats come. */
  detached?: boolean;
}

export type ClaimOutcome = { status: 'claimed'; attempt: Attempt } | { status: 'empty' };

const claimOptions = z.strictObject({
  worker: nameArgument,
  assignee: nameArgument.optional(),
  detached: z.boolean().optional(),
});

/** @internal The assignees whose tasks may be taken. Absent for any. */
export type Lanes = readonly string[] | undefined;

const CLAIMABLE = statesTagged(taskKind.machine, 'claimable');

/**
 * @internal The task that is next: highest priority first, and then oldest. It passes over those whose agent is
 * paused. `agentFor` gives the same for all the tasks of a lane.
 */
export async function nextTask(
  reader: ActorReader,
  board: string,
  lanes: Lanes,
  agentFor: (task: StoredTask) => string,
): Promise<StoredTask | undefined> {
  const group = groupOfBoard(board);
  const heads = await headsOf(reader, group, lanes ?? [undefined]);
  if (heads.length === 0) return undefined;
  const paused = (await pausedTasks(reader, board)).map(agentPausedBy);
  const isFree = (task: StoredTask) => !paused.includes(agentFor(task));
  if (lanes || heads.some(isFree)) return heads.find(isFree);
  const line = await reader.rows({
    kind: taskKind.machine.id,
    group,
    states: CLAIMABLE,
    limit: Number.MAX_SAFE_INTEGER,
  });
  return (await headsOf(reader, group, [...new Set(line.flatMap(({ lane }) => lane ?? []))])).find(isFree);
}

/** @internal Counting stops at `most`. */
export async function countClaimable(reader: ActorReader, board: string, most: number): Promise<number> {
  const group = groupOfBoard(board);
  return (await reader.rows({ kind: taskKind.machine.id, group, states: CLAIMABLE, limit: most })).length;
}

/** The first task of each lane, in the order in which they are to be claimed. */
async function headsOf(
  reader: ActorReader,
  group: string,
  lanes: readonly (string | undefined)[],
): Promise<StoredTask[]> {
  const heads: StoredTask[] = [];
  for (const lane of lanes) {
    const head = await reader.firstInLine(taskKind, { group, lane });
    if (head) heads.push(head);
  }
  return heads.toSorted((one, other) => lineOrder(one.row, other.row));
}

/** @internal */
export async function claimTask(
  tx: Transaction,
  task: StoredTask,
  claim: Omit<Claim, 'afterSeq'>,
  terms: AttemptTerms,
): Promise<StoredTask> {
  return (await tx.send(task, { type: 'claim', claim: { afterSeq: tx.journalHead, ...claim }, terms })).actor;
}

/** A task that it claimed would be left with no worker, outside the dispatcher's limits and budget. */
async function refuseDrivenAgent({ engine, env }: Context): Promise<void> {
  const id = drivenTaskOf(env);
  if (!id || !(await (await engine.read()).row({ kind: taskKind.machine.id, id }))) return;
  throw new HandraiseError(
    'forbidden',
    'An agent that a dispatcher drives works on its own task, and cannot claim another. Nothing has changed.',
  );
}

/** @internal Claims the next task for a caller that works on it itself, with no dispatcher. */
export async function claimForCaller(
  context: Context,
  board: string,
  options: ClaimOptions,
): Promise<ClaimOutcome> {
  const { engine, config } = context;
  const { worker, assignee, detached } = parseArgument(claimOptions, options, 'options');
  await refuseDrivenAgent(context);
  const owner = detached ? undefined : await newOwner(engine);
  const token = owner?.token ?? randomId();
  const claimNext = () =>
    engine.execute(async (tx) => {
      const next = await nextTask(tx, board, assignee === undefined ? undefined : [assignee], () => worker);
      if (!next) return undefined;
      const stored = await claimTask(tx, next, { token, worker, owner }, config.board.terms);
      return new Attempt(context, await viewTask(tx, stored), token, { stored });
    });
  // Only a claimer that would otherwise go empty-handed pays to look for dead ones.
  const attempt = (await claimNext()) ?? (await engine.probeOwners(taskKind).then(claimNext));
  return attempt ? { status: 'claimed', attempt } : { status: 'empty' };
}
