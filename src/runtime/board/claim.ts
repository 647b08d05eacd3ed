import * as z from 'zod';
import { nameArgument, parseArgument } from '../../base/arguments.js';
import { randomId } from '../../base/random-id.js';
import type { AttemptTerms, Claim } from '../../machines/task/protocol.js';
import type { Context } from '../context.js';
import type { ActorReader } from '../engine/actor-reader.js';
import { newOwner } from '../engine/lease.js';
import type { Transaction } from '../engine/transaction.js';
import { Attempt } from './attempt.js';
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

/** @internal The task that is next: highest priority first, and then oldest. */
export async function nextTask(
  reader: ActorReader,
  board: string,
  lanes: Lanes,
): Promise<StoredTask | undefined> {
  const group = groupOfBoard(board);
  let best: StoredTask | undefined;
  for (const lane of lanes ?? [undefined]) {
    const first = await reader.firstInLine(taskKind, { group, lane });
    if (first && (!best || goesBefore(first, best))) best = first;
  }
  return best;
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

/** @internal Claims the next task for a caller that works on it itself, with no dispatcher. */
export async function claimForCaller(
  context: Context,
  board: string,
  options: ClaimOptions,
): Promise<ClaimOutcome> {
  const { engine, config } = context;
  const { worker, assignee, detached } = parseArgument(claimOptions, options, 'options');
  const owner = detached ? undefined : await newOwner(engine);
  const token = owner?.token ?? randomId();
  const claimNext = () =>
    engine.execute(async (tx) => {
      const next = await nextTask(tx, board, assignee === undefined ? undefined : [assignee]);
      if (!next) return undefined;
      const stored = await claimTask(tx, next, { token, worker, owner }, config.board.terms);
      return new Attempt(context, await viewTask(tx, stored), token, { stored });
    });
  // Only a claimer that would otherwise go empty-handed pays to look for dead ones.
  const attempt = (await claimNext()) ?? (await engine.probeOwners(taskKind).then(claimNext));
  return attempt ? { status: 'claimed', attempt } : { status: 'empty' };
}

function goesBefore({ row: a }: StoredTask, { row: b }: StoredTask): boolean {
  return a.rank === b.rank ? a.createdSeq < b.createdSeq : (a.rank ?? 0) > (b.rank ?? 0);
}
