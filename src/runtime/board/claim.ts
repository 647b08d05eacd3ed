import type { AttemptTerms, Claim } from '../../machines/task-protocol.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { Transaction } from '../engine/transaction.js';
import { groupOfBoard, taskKind, type StoredTask } from './task-kind.js';

/** The assignees whose tasks may be taken. Absent for any. */
export type Lanes = readonly string[] | undefined;

/** The task that is next: highest priority first, and then oldest. */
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

export async function claimTask(
  tx: Transaction,
  task: StoredTask,
  claim: Omit<Claim, 'afterSeq'>,
  terms: AttemptTerms,
): Promise<StoredTask> {
  return (await tx.send(task, { type: 'claim', claim: { afterSeq: tx.journalHead, ...claim }, terms })).actor;
}

function goesBefore({ row: a }: StoredTask, { row: b }: StoredTask): boolean {
  return a.rank === b.rank ? a.createdSeq < b.createdSeq : (a.rank ?? 0) > (b.rank ?? 0);
}
