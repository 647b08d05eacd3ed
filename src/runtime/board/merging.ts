import * as z from 'zod';
import { onAbort } from '../../base/abort.js';
import { byOptions, nameArgument, parseArgument } from '../../base/arguments.js';
import type { ByOptions } from '../../base/operator.js';
import type { Owner } from '../../machines/owner.js';
import type { Sender } from '../../machines/task/protocol.js';
import type { Context } from '../context.js';
import { statesWithin } from '../engine/actor-kind.js';
import type { ActorReader } from '../engine/actor-reader.js';
import { newOwner } from '../engine/lease.js';
import { untilCommitted } from '../engine/until-committed.js';
import type { MergeCandidate, MergedWork, MergeResult } from '../ports/workspaces.js';
import { requireTask } from './dependencies.js';
import type { Identify } from './sender.js';
import { receiptOf } from './steering.js';
import { groupOfBoard, nameOfTask, taskKind, type StoredTask } from './task-kind.js';
import { hasBranch, stepLimitsOf, workspaceUserOf } from './workers.js';

export interface MergeOptions extends ByOptions {
  /** Done tasks, by id or key. The tasks that they come after are merged too. */
  tasks?: readonly string[];
  /** In place of `tasks`: every done task that has a branch and is not merged yet. */
  all?: boolean;
  /** By default, the branch that the task's repository has checked out. */
  into?: string;
}

/** @internal */
export const MOST_NAMED_TO_MERGE = 5000;

const mergeOptions = z.lazy(() =>
  byOptions
    .extend({
      tasks: z.array(nameArgument).min(1).max(MOST_NAMED_TO_MERGE).optional(),
      all: z.boolean().optional(),
      into: nameArgument.optional(),
    })
    .refine(({ tasks, all = false }) => all === (tasks === undefined), 'give either `tasks` or `all`'),
);

/** @internal If the process dies before the board has heard, the next merge finds the work in the branch, and records it. */
export async function mergeTasks(
  context: Context,
  board: string,
  options: MergeOptions,
  callerNamed: (by?: string) => Identify,
): Promise<MergeResult> {
  const { engine, workspaces, closing } = context;
  const { tasks: names, into, by } = parseArgument(mergeOptions, options, 'options');
  await engine.probeOwners(taskKind);
  const reader = await engine.read();
  const sender = await callerNamed(by)(reader);
  const chosen = await chosenTasks(reader, board, names);
  const named = new Set(names ? chosen.map(({ id }) => id) : []);
  const tasks = (await withAncestors(reader, chosen)).filter((task) => named.has(task.id) || hasBranch(task));
  const candidates = tasks.flatMap((task): MergeCandidate[] => {
    const user = workspaceUserOf(task);
    const mergedInto = named.has(task.id) ? undefined : task.snapshot.context.merged?.into;
    return user ? [{ ...user, mergedInto }] : [];
  });

  const owner = await newOwner(engine);
  let merged: readonly MergedWork[] = [];
  const end = () =>
    untilCommitted(context, () =>
      engine.execute(async (tx) => {
        for (const { id, into: branch, commit } of merged)
          await tx.sendTo({ kind: taskKind, id }, { type: 'merged', into: branch, commit, ...sender });
        for (const task of tasks) await tx.sendTo(task, { type: 'mergeEnded', token: owner.token });
      }),
    );
  // The store closes before git has stopped, and this process may live on as the tasks' merger.
  const stopListening = onAbort([closing], () => void end());
  try {
    const refusal = await beginMerging(context, tasks, owner, sender);
    if (refusal) return { status: 'refused', reason: `${refusal} Nothing was merged.` };
    const result = await workspaces.merge(candidates, into, stepLimitsOf(context));
    if (result.status === 'merged') merged = result.tasks;
    return result;
  } finally {
    stopListening();
    if (!closing.aborted) await end();
  }
}

async function chosenTasks(
  reader: ActorReader,
  board: string,
  names: readonly string[] | undefined,
): Promise<StoredTask[]> {
  if (!names) {
    const states = statesWithin(taskKind.machine, 'done');
    return (await reader.find(taskKind, { group: groupOfBoard(board), states })).filter(hasBranch);
  }
  const chosen: StoredTask[] = [];
  for (const name of names) chosen.push(await requireTask(reader, board, name, 'A task to merge'));
  return chosen;
}

/** Gives why the merge cannot go on. It is one command, so that two merges do not each get some of the tasks. */
async function beginMerging(
  { engine, config }: Context,
  tasks: readonly StoredTask[],
  owner: Owner,
  sender: Sender,
): Promise<string | undefined> {
  const { leaseMs } = config.board.terms;
  const answers = await engine.execute(async (tx) => {
    const sent = [];
    for (const task of tasks) sent.push(await tx.sendTo(task, { type: 'merge', owner, leaseMs, ...sender }));
    return sent;
  });
  for (const answer of answers) {
    const { status, state } = receiptOf('merge', { ...answer, sender });
    const name = nameOfTask(answer.actor);
    if (status !== 'recorded')
      return state === 'done'
        ? `${name} is being merged by ${answer.actor.snapshot.context.merging?.by}. Wait for that to end.`
        : `Only a done task can be merged, and the state of ${name} is ${state}.`;
    if (!hasBranch(answer.actor)) return `${name} was not worked on in a worktree, so it has no branch.`;
  }
  return undefined;
}

/** @internal Parents first. One that was linked while its child ran may not be done, and is left out. */
export async function withAncestors(
  reader: ActorReader,
  tasks: readonly StoredTask[],
): Promise<StoredTask[]> {
  const seen = new Set<string>();
  const ordered: StoredTask[] = [];
  async function visit(task: StoredTask): Promise<void> {
    if (seen.has(task.id)) return;
    seen.add(task.id);
    for (const id of task.snapshot.context.parents) {
      const parent = seen.has(id) ? undefined : await reader.get(taskKind, id);
      if (parent?.snapshot.hasTag('done')) await visit(parent);
    }
    ordered.push(task);
  }
  for (const task of tasks) await visit(task);
  return ordered;
}
