import { resolve } from 'node:path';
import * as z from 'zod';
import {
  commandLineArgument,
  durationArgument,
  nameArgument,
  oneOrMany,
  textArgument,
} from '../../base/arguments.js';
import { storedDurationMs, type Duration } from '../../base/duration.js';
import { checkSize, limits } from '../../base/limits.js';
import { timeArgument } from '../../base/time-argument.js';
import type { TaskSpec, Workspace } from '../../machines/task/protocol.js';

/** A relative path starts from the working folder, or in a plan file from that file's folder. */
export type WorkspaceRequest =
  /** An empty folder of its own. */
  | 'scratch'
  /** A git worktree and branch of its own, of the repository here. */
  | 'worktree'
  | { folder: string }
  | { worktree: string; base?: string };

export interface TaskRequest {
  title: string;
  body?: string;
  /** Its parents, by id or key. It is ready when all of them are done. */
  after?: string | readonly string[];
  /** Higher goes first. By default 0. */
  priority?: number;
  /** Adding a task with a key that the board already has gives the first task. */
  key?: string;
  assignee?: string;
  /** By default, the dispatcher's working folder. */
  workspace?: WorkspaceRequest;
  /** It is not ready before this time. Text is ISO 8601 with a zone. */
  at?: Date | string;
  /** For each attempt under a dispatcher, leaving out its waits on a human. */
  timeLimit?: Duration;
  /** A command that its finished work must pass, in place of `board.check`. Text is a line for `sh`. Only a human sets it. */
  check?: string | readonly string[];
  /** Whether even a worker's `complete` goes to a human, in place of `board.review`. Only a human sets it. */
  review?: boolean;
}

/** A request that has been checked. */
export interface NewTask {
  spec: TaskSpec;
  body?: string;
  after: string[];
}

const MOST_PARENTS = 1000;

const workspaceRequest = z.union(
  [
    z.enum(['scratch', 'worktree']),
    z.strictObject({ folder: textArgument }),
    z.strictObject({ worktree: textArgument, base: nameArgument.optional() }),
  ],
  'must be scratch, worktree, { folder: PATH } or { worktree: PATH, base: REF }',
);

/** @internal */
export const taskRequest = z.strictObject({
  title: textArgument,
  body: z.string().optional(),
  after: oneOrMany(z.array(nameArgument).max(MOST_PARENTS)),
  priority: z
    .int32({
      error: ({ code }) =>
        code === 'invalid_type' ? 'expected number with no fraction or separator, such as 2' : undefined,
    })
    .optional(),
  key: nameArgument.optional(),
  assignee: nameArgument.optional(),
  workspace: workspaceRequest.optional(),
  at: timeArgument.optional(),
  timeLimit: durationArgument.optional(),
  check: commandLineArgument.optional(),
  review: z.boolean('must be true or false').optional(),
});

/** @internal `folder` is where relative paths start. */
export function prepareTask(board: string, request: z.output<typeof taskRequest>, folder = '.'): NewTask {
  const {
    title,
    body,
    after = [],
    priority = 0,
    key,
    assignee,
    workspace,
    at,
    timeLimit,
    check,
    review,
  } = request;
  return {
    spec: {
      board,
      title: checkSize(title, limits.titleBytes, 'a title'),
      key,
      priority,
      assignee,
      workspace: workspace && workspaceOf(workspace, folder),
      notBefore: at === undefined ? undefined : new Date(at).getTime(),
      timeLimitMs: timeLimit === undefined ? undefined : storedDurationMs(timeLimit, 'timeLimit'),
      check,
      review,
    },
    body: body ? checkSize(body, limits.taskBodyBytes, "a task's body") : undefined,
    after,
  };
}

function workspaceOf(request: WorkspaceRequest, folder: string): Workspace {
  if (request === 'scratch') return { type: 'scratch' };
  if (request === 'worktree') return { type: 'worktree', repository: resolve(folder) };
  if ('folder' in request) return { type: 'folder', path: resolve(folder, request.folder) };
  return { type: 'worktree', repository: resolve(folder, request.worktree), base: request.base };
}
