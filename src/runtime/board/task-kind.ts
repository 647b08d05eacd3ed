import { parseTaskContext } from '../../machines/task/context.js';
import { taskMachine } from '../../machines/task/machine.js';
import type { ActorKind, StoredActor } from '../engine/actor-kind.js';
import type { Unstamped } from '../engine/transaction.js';
import { sessionOfTask } from '../prompts/task-session.js';

export type StoredTask = StoredActor<typeof taskMachine>;
export type TaskMessage = Unstamped<typeof taskMachine>;

/** The lane of tasks that have no assignee. No name is blank. */
export const UNASSIGNED = '';

/** Of a board's tasks, and of the jobs that work on them. */
export const groupOfBoard = (board: string): string => `board:${board}`;

export const boardOfGroup = (group: string): string => group.slice(groupOfBoard('').length);

export const keyOnBoard = (board: string, key: string): string => JSON.stringify([board, key]);

const JOURNALLED_CHARACTERS = 500;

export const taskKind: ActorKind<typeof taskMachine> = {
  machine: taskMachine,
  version: 1,
  checkContext: parseTaskContext,
  owners: ({ context: { claim } }) => (claim?.owner ? [claim.owner] : []),

  index(snapshot) {
    const { board, key, priority, assignee = UNASSIGNED } = snapshot.context.spec;
    const isInLine = snapshot.hasTag('claimable');
    return {
      group: groupOfBoard(board),
      key: key === undefined ? undefined : keyOnBoard(board, key),
      rank: isInLine ? priority : undefined,
      lane: isInLine ? assignee : undefined,
    };
  },

  annotate(event, { context }, { context: before }, id) {
    const worker =
      event.type === 'claim' ? event.claim.worker : 'token' in event ? before.claim?.worker : undefined;
    const newBlock = context.block === before.block ? undefined : context.block;
    const said =
      event.type === 'workerEnded' ? event.ending.reason : 'text' in event ? event.text : undefined;
    return {
      by: 'by' in event ? event.by : worker,
      session: sessionOfTask(id),
      detail: {
        board: context.spec.board,
        title: event.type === 'add' ? context.spec.title : undefined,
        reason: (newBlock?.reason ?? said)?.slice(0, JOURNALLED_CHARACTERS),
      },
    };
  },
};
