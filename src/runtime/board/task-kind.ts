import { parseTaskContext } from '../../machines/task/context.js';
import { taskMachine } from '../../machines/task/machine.js';
import type { TaskContext, TaskEvent } from '../../machines/task/protocol.js';
import type { ActorKind, StoredActor } from '../engine/actor-kind.js';
import type { ActorReader } from '../engine/actor-reader.js';
import { sessionOfTask } from '../prompts/task-session.js';

export type StoredTask = StoredActor<typeof taskMachine>;

/** The lane of tasks that have no assignee. No name is blank. */
export const UNASSIGNED = '';

/** Of a board's tasks, and of the jobs that work on them. */
export const groupOfBoard = (board: string): string => `board:${board}`;

export const boardOfGroup = (group: string): string => group.slice(groupOfBoard('').length);

export const keyOnBoard = (board: string, key: string): string => JSON.stringify([board, key]);

/** For a message. */
export const nameOfTask = ({ id, snapshot }: StoredTask): string => `"${snapshot.context.spec.key ?? id}"`;

export const attemptIsUnderWay = ({ snapshot }: StoredTask): boolean =>
  snapshot.matches('running') && !snapshot.matches({ running: 'checking' });

const TASKS_AT_ONCE = 200;

/** Those that exist, in order. They are read side by side, so that a server gets many reads in one round trip. */
export async function* readTasks(
  reader: ActorReader,
  ids: readonly string[],
  { skipsDamaged }: { skipsDamaged: boolean },
): AsyncGenerator<StoredTask> {
  for (let start = 0; start < ids.length; start += TASKS_AT_ONCE) {
    const reads = ids.slice(start, start + TASKS_AT_ONCE).map((id) => reader.get(taskKind, id));
    for (const read of await Promise.allSettled(reads)) {
      if (read.status === 'rejected' && !skipsDamaged) throw read.reason;
      const task = read.status === 'fulfilled' ? read.value : reader.skipIfDamaged(read.reason);
      if (task) yield task;
    }
  }
}

const JOURNALLED_CHARACTERS = 500;
const JOURNALLED_ERRORS = 400;

const workerWith = (token: string, { claim, attempts }: TaskContext) =>
  (claim?.token === token ? claim : attempts.find((attempt) => attempt.token === token))?.worker;

function textOf(event: TaskEvent): string | undefined {
  if (event.type === 'workerEnded')
    return [event.ending.reason, event.errors?.slice(-JOURNALLED_ERRORS)].filter(Boolean).join('\n');
  if (event.type === 'merged') return `Into ${event.into}.`;
  return 'text' in event ? event.text : undefined;
}

export const taskKind: ActorKind<typeof taskMachine> = {
  machine: taskMachine,
  version: 2,
  checkContext: parseTaskContext,
  owners: ({ context: { merging, claim } }) => [merging?.owner ?? claim?.owner ?? []].flat(),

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

  annotate(event, after, earlier, id) {
    const [{ context }, { context: before }] = [after, earlier];
    const worker =
      event.type === 'claim'
        ? event.claim.worker
        : 'token' in event
          ? workerWith(event.token, before)
          : undefined;
    const newBlock = context.block === before.block ? undefined : context.block;
    // The attempt has the worker's summary, or why the check failed.
    const endsCheck =
      event.type === 'workerEnded' && earlier.matches({ running: 'checking' }) && !after.matches('running');
    const said = endsCheck ? context.attempts.at(-1)?.text : textOf(event);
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
