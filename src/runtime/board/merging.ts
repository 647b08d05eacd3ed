import * as z from 'zod';
import { byOptions, nameArgument, parseArgument } from '../../base/arguments.js';
import type { ByOptions } from '../../base/operator.js';
import type { Context } from '../context.js';
import { statesWithin } from '../engine/actor-kind.js';
import type { ActorReader } from '../engine/actor-reader.js';
import { untilCommitted } from '../engine/until-committed.js';
import type { MergeCandidate, MergeResult } from '../ports/workspaces.js';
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

const mergeOptions = byOptions
  .extend({
    tasks: z.array(nameArgument).min(1).max(5000).optional(),
    all: z.boolean().optional(),
    into: nameArgument.optional(),
  })
  .refine(({ tasks, all = false }) => all === (tasks === undefined), 'give either `tasks` or `all`');

const refused = (reason: string): MergeResult => ({
  status: 'refused',
  reason: `${reason} Nothing was merged.`,
});

/** @internal If the process dies before the board has heard, the next merge finds the work in the branch, and records it. */
export async function mergeTasks(
  context: Context,
  board: string,
  options: MergeOptions,
  callerNamed: (by?: string) => Identify,
): Promise<MergeResult> {
  const { engine, workspaces } = context;
  const { tasks: names, into, by } = parseArgument(mergeOptions, options, 'options');
  const reader = await engine.read();
  const sender = await callerNamed(by)(reader);
  const chosen: StoredTask[] = [];
  for (const name of names ?? []) chosen.push(await requireTask(reader, board, name, 'A task to merge'));
  if (!names) {
    const done = await reader.find(taskKind, {
      group: groupOfBoard(board),
      states: statesWithin(taskKind.machine, 'done'),
    });
    chosen.push(...done.filter(hasBranch));
  }

  const answers = await Promise.all(chosen.map((task) => engine.send(task, { type: 'merge', ...sender })));
  for (const answer of answers) {
    const { status, state } = receiptOf('merge', { ...answer, sender });
    const name = nameOfTask(answer.actor);
    if (status !== 'recorded')
      return refused(`Only a done task can be merged, and the state of ${name} is ${state}.`);
    if (!hasBranch(answer.actor))
      return refused(`${name} was not worked on in a worktree, so it has no branch.`);
  }

  const named = new Set(names ? chosen.map(({ id }) => id) : []);
  const ordered = await withAncestors(
    reader,
    answers.map(({ actor }) => actor),
  );
  const candidates = ordered.flatMap((task): MergeCandidate[] => {
    const user = hasBranch(task) && workspaceUserOf(task);
    const mergedInto = named.has(task.id) ? undefined : task.snapshot.context.merged?.into;
    return user ? [{ ...user, mergedInto }] : [];
  });
  const result = await workspaces.merge(candidates, into, stepLimitsOf(context));
  if (result.status !== 'merged') return result;
  await untilCommitted(context, () =>
    engine.execute(async (tx) => {
      for (const { id, into: branch, commit } of result.tasks)
        await tx.sendTo({ kind: taskKind, id }, { type: 'merged', into: branch, commit, ...sender });
    }),
  );
  return result;
}

/** Parents first. One that was linked while its child ran may not be done, and is left out. */
async function withAncestors(reader: ActorReader, tasks: readonly StoredTask[]): Promise<StoredTask[]> {
  const seen = new Set<string>();
  const ordered: StoredTask[] = [];
  async function visit(task: StoredTask | undefined): Promise<void> {
    if (!task?.snapshot.hasTag('done') || seen.has(task.id)) return;
    seen.add(task.id);
    for (const id of task.snapshot.context.parents)
      if (!seen.has(id)) await visit(await reader.get(taskKind, id));
    ordered.push(task);
  }
  for (const task of tasks) await visit(task);
  return ordered;
}
