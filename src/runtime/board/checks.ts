import { isStoreFault, toError } from '../../base/error.js';
import { checkOf } from '../../machines/task/setup.js';
import type { Context } from '../context.js';
import { statesTagged } from '../engine/actor-kind.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { StoredJob } from '../jobs/job-kind.js';
import type { Launch } from '../jobs/supervisor.js';
import type { Lanes } from './claim.js';
import { cutToFit } from './notes.js';
import { groupOfBoard, taskKind, UNASSIGNED, type StoredTask } from './task-kind.js';
import { stepLimitsOf, workspaceUserOf } from './workers.js';

export const CHECKABLE = statesTagged(taskKind.machine, 'checkable');

const AT_REST = ['blocked', 'cancelled', 'scheduled', 'todo'] as const;

const NOTHING_TO_RUN: Launch = { handler: () => {} };

/** The oldest task whose finished work is on this host, and waits to be committed and checked. */
export async function nextToCheck(
  { workspaces }: Context,
  reader: ActorReader,
  board: string,
  lanes: Lanes,
): Promise<StoredTask | undefined> {
  const due = await reader.find(taskKind, { group: groupOfBoard(board), states: CHECKABLE });
  return due.find((task) => {
    const user = workspaceUserOf(task);
    const isOurs = lanes?.includes(task.snapshot.context.spec.assignee ?? UNASSIGNED) ?? true;
    return isOurs && (!user || workspaces.isHere(user));
  });
}

/** Commits the work, and gives the check to run on it. The job's end tells the chart how that went. */
export async function launchCheck(
  context: Context,
  task: StoredTask,
  cwd: string,
  signal: AbortSignal,
): Promise<Launch> {
  const { engine, workspaces, env } = context;
  const job = task.snapshot.context.claim?.job?.id ?? '';
  const user = workspaceUserOf(task);
  let work;
  try {
    work = user && (await workspaces.save(user, stepLimitsOf(context, signal)));
  } catch (error) {
    if (signal.aborted || isStoreFault(error)) throw error;
    await engine.send(task, { type: 'workLeftBehind', job, text: cutToFit(toError(error).message) });
    return NOTHING_TO_RUN;
  }
  if (work) await engine.send(task, { type: 'workSaved', job, work });
  const check = checkOf(task.snapshot.context);
  if (check === undefined) return NOTHING_TO_RUN;
  // One stream, so that the end of the output that the next worker reads has the errors too.
  const lines = ['/bin/sh -c "$1" 2>&1', 'set -- $?', user && workspaces.lineAfterCheck(user), 'exit "$1"'];
  return { command: ['/bin/sh', '-c', lines.join('\n'), 'check', check], cwd, env, stdin: '' };
}

/** After an attempt that no check or retry follows at once. What cannot be committed is named when the task next ends well. */
export async function saveUnfinishedWork(context: Context, job: StoredJob): Promise<void> {
  const { task: id } = job.snapshot.context.request;
  const task = id === undefined ? undefined : await (await context.engine.read()).get(taskKind, id);
  const user = task && workspaceUserOf(task);
  if (!user || !AT_REST.some((state) => task.snapshot.matches(state))) return;
  await context.workspaces.save(user, stepLimitsOf(context));
}
