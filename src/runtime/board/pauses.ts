import { statesTagged } from '../engine/actor-kind.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { Transaction } from '../engine/transaction.js';
import { groupOfBoard, taskKind, type StoredTask } from './task-kind.js';

const PAUSED = statesTagged(taskKind.machine, 'pausesAgent');

export const agentPausedBy = ({ snapshot }: StoredTask): string | undefined => snapshot.context.pause?.agent;

/** The tasks that wait out a usage limit. While one does, its agent is given no other task of the board. */
export function pausedTasks(reader: ActorReader, board: string): Promise<StoredTask[]> {
  return reader.find(taskKind, { group: groupOfBoard(board), states: PAUSED });
}

/** Several tasks may have met one limit, and a human ends the pause once. */
export async function endPause(tx: Transaction, board: string, agent: string, by: string): Promise<void> {
  for (const task of await pausedTasks(tx, board))
    if (agentPausedBy(task) === agent) await tx.sendTo(task, { type: 'resume', by });
}
