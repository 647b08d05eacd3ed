import { resolve } from 'node:path';
import * as z from 'zod';
import { durationArgument, nameArgument, oneOrMany, textArgument } from '../../base/arguments.js';
import { storedDurationMs, type Duration } from '../../base/duration.js';
import { checkSize, limits } from '../../base/limits.js';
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

const DAY = /(\d{4})[-/]?(\d\d)[-/]?(\d\d)/;
const TIME_OF_DAY = /(\d\d|\d(?=:)):?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?/;
const ZONE = /Z|UTC|GMT|(?:UTC|GMT)?([+-])(\d\d?)(?::?(\d\d))?/;
const TIME = new RegExp(`^${DAY.source}(?:T|\\s+)${TIME_OF_DAY.source}\\s*(?:${ZONE.source})$`, 'i');

/** Respells a time as YAML, SQL, git and `date` write it. `Date.parse` would also guess at one with no zone. */
function strictTime(text: string): string {
  const parts = TIME.exec(text.trim());
  if (!parts) return text;
  const [
    ,
    year,
    month,
    day,
    hour = '',
    minute,
    second = '00',
    fraction = '0',
    sign,
    hours = '',
    minutes = '00',
  ] = parts;
  const zone = sign ? `${sign}${hours.padStart(2, '0')}:${minutes}` : 'Z';
  return `${year}-${month}-${day}T${hour.padStart(2, '0')}:${minute}:${second}.${fraction}${zone}`;
}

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
  at: z.preprocess(
    (at) => (at instanceof Date ? at.toJSON() : typeof at === 'string' ? strictTime(at) : at),
    z.iso
      .datetime({ offset: true, error: 'must be a time with its zone, such as 2030-01-31T22:00:00+01:00' })
      .optional(),
  ),
  timeLimit: durationArgument.optional(),
});

/** @internal `folder` is where relative paths start. */
export function prepareTask(board: string, request: z.output<typeof taskRequest>, folder = '.'): NewTask {
  const { title, body, after = [], priority = 0, key, assignee, workspace, at, timeLimit } = request;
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
