import { toError } from '../../base/error.js';
import { nameOfTask, taskKind } from '../board/task-kind.js';
import { WORKSPACE_NOT_READY } from '../board/workers.js';
import { ActorCodec } from '../engine/actor-codec.js';
import { statesWithin } from '../engine/actor-kind.js';
import { ActorReader } from '../engine/actor-reader.js';
import type { Finding } from '../engine/store-upkeep.js';
import type { Workspaces } from '../ports/workspaces.js';
import type { CheckContext } from './actor-checks.js';

const STILL_TO_RUN = ['todo', 'scheduled', 'ready', 'blocked'].flatMap((state) =>
  statesWithin(taskKind.machine, state),
);

/** Finds the tasks that are blocked by their workspace, and those that would be. It runs no hook. */
export async function* checkWorkspaces(
  { store, commandFor }: CheckContext,
  workspaces: Workspaces,
): AsyncGenerator<Finding> {
  // It warns of nothing, since `checkActors` reports the damage.
  const reader = new ActorReader(store, { codec: new ActorCodec(), warn() {} });
  const checked = new Set<string>();
  for (const task of await reader.find(taskKind, { states: STILL_TO_RUN })) {
    const { spec, block } = task.snapshot.context;
    if (block?.reason?.startsWith(WORKSPACE_NOT_READY)) {
      const message = `Task ${nameOfTask(task)} is blocked. ${block.reason}`;
      const board = spec.board === 'default' ? [] : ['--board', spec.board];
      yield {
        severity: 'problem',
        message,
        mend: `See to that, and then: ${commandFor(['task', 'unblock', task.id, ...board])}`,
      };
      continue;
    }
    const key = JSON.stringify(spec.workspace);
    if (!spec.workspace || checked.has(key)) continue;
    checked.add(key);
    try {
      await workspaces.check(spec.workspace);
    } catch (error) {
      yield {
        // It may be for a dispatcher on another host.
        severity: 'warning',
        message: `The workspace of task ${nameOfTask(task)} cannot be made here. ${toError(error).message}`,
        mend: 'Correct that, or the task will block.',
      };
    }
  }
}
