import * as z from 'zod';
import { functionArgument, nameArgument, oneOrMany } from '../arguments.js';
import type { ByOptions } from '../human-only.js';
import { TASK_STATES, type TaskState } from './task-view.js';
import type { TaskHandler } from './workers.js';

export interface TaskFilter {
  /** By default, every state but `archived`. */
  state?: TaskState | readonly TaskState[];
  idPrefix?: string;
  /** The id of the last task of the page before. */
  after?: string;
  /** It does not go with `after`. */
  newestFirst?: boolean;
  limit?: number;
}

export interface ClaimOptions {
  /** Who claims, for the record. */
  worker: string;
  /** Takes only this assignee's tasks. */
  assignee?: string;
  /** The attempt does not end with this process. It lasts while heartbeats come. */
  detached?: boolean;
}

export interface TaskDecisionOptions extends ByOptions {
  /** The number of its latest attempt as you saw it, or 0 for none. If there has been another, it is a `conflict`. */
  attempt?: number;
}

/** @internal */
export const by = z.strictObject({ by: nameArgument.optional() });
/** @internal */
export const decision = by.extend({ attempt: z.int().nonnegative().optional() });
/** @internal */
export const linkOptions = by.extend({ after: nameArgument });
const stateList = oneOrMany(z.array(z.enum(TASK_STATES)));
/** @internal */
export const taskFilter = z
  .strictObject({
    state: stateList,
    idPrefix: nameArgument.optional(),
    after: nameArgument.optional(),
    newestFirst: z.boolean().optional(),
    limit: z.int().nonnegative().optional(),
  })
  .refine(({ after, newestFirst }) => !after || !newestFirst, '`after` and `newestFirst` do not go together');
/** @internal */
export const claimOptions = z.strictObject({
  worker: nameArgument,
  assignee: nameArgument.optional(),
  detached: z.boolean().optional(),
});
/** @internal */
export const workOptions = z
  .strictObject({
    command: z.array(z.string()).min(1).optional(),
    handler: z
      .custom<TaskHandler>((value) => functionArgument.safeParse(value).success, 'must be a function')
      .optional(),
    assignee: nameArgument.optional(),
    concurrency: z.int().min(1).max(1000).optional(),
    onExit: z.enum(['review', 'complete', 'fail']).optional(),
    drain: z.boolean().optional(),
    signal: z.instanceof(AbortSignal).optional(),
  })
  .refine(({ command, handler }) => !command || !handler, '`command` and `handler` do not go together');
