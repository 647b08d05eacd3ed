import * as z from 'zod';
import { ownerSchema } from '../owner-schema.js';
import { USAGE_MEASURES } from './usage.js';

const context = z.lazy(() => {
  const workspace = z.discriminatedUnion('type', [
    z.object({ type: z.literal('scratch') }),
    z.object({ type: z.literal('folder'), path: z.string() }),
    z.object({ type: z.literal('worktree'), repository: z.string(), base: z.string().optional() }),
  ]);

  const spec = z.object({
    board: z.string(),
    title: z.string(),
    key: z.string().optional(),
    priority: z.int(),
    assignee: z.string().optional(),
    workspace: workspace.optional(),
    notBefore: z.number().optional(),
    timeLimitMs: z.number().optional(),
    /** A line for `sh`. This and `review` take the place of the board's. */
    check: z.string().optional(),
    review: z.boolean().optional(),
  });

  const usage = z.object({
    inputTokens: z.number().optional(),
    outputTokens: z.number().optional(),
    costUsd: z.number().optional(),
  });

  /** What a worker has recorded of its attempt. */
  const recorded = z.object({
    conversation: z.object({ agent: z.string(), id: z.string() }).optional(),
    usage: usage.optional(),
  });

  const claim = recorded.extend({
    token: z.string(),
    worker: z.string(),
    /** What a usage limit would pause, if that has another name than `worker`. */
    agent: z.string().optional(),
    /** For a worker that a dispatcher supervises. */
    job: z.object({ id: z.string(), onExit: z.enum(['review', 'complete', 'fail']) }).optional(),
    /** For a caller that claims for itself, unless it has no process to stay alive. */
    owner: ownerSchema.optional(),
    /** The attempt's prompts are those of the task's session that were created after this. */
    afterSeq: z.int(),
    startedAt: z.number(),
  });

  const budgets = z.object({
    failures: z.int(),
    violations: z.int(),
    rateLimits: z.int(),
    recoveries: z.int(),
  });

  const terms = budgets.extend({
    leaseMs: z.number(),
    /** How long a worker has to exit once it has reported. */
    windDownMs: z.number(),
    rateLimitWaitMs: z.number(),
    coolDownMs: z.number(),
    /** Whether an attempt that is lost with an owner that cannot be probed counts as a plain failure. */
    reclaim: z.boolean(),
    check: z.string().optional(),
    review: z.boolean().optional(),
  });

  const attempt = recorded.extend({
    number: z.int(),
    worker: z.string(),
    /** It tells whose a late report is. */
    token: z.string().optional(),
    job: z.string().optional(),
    /** The job that last committed and checked its work. */
    checkJob: z.string().optional(),
    startedAt: z.number(),
    endedAt: z.number(),
    /** A `violation` is an exit without a report, where one is required. */
    outcome: z.enum([
      'completed',
      'review',
      'blocked',
      'failed',
      'violation',
      'rateLimited',
      'paused',
      'interrupted',
      'cancelled',
      'lost',
    ]),
    /** The attempt's summary, or why it ended. */
    text: z.string().optional(),
  });

  const note = z.object({
    kind: z.enum(['comment', 'unblock', 'feedback']),
    by: z.string(),
    at: z.number(),
    text: z.string(),
  });

  const missedPrompt = z.object({
    id: z.string(),
    /** Names the call. */
    about: z.string(),
    /** A question wants an answer, so it cannot be approved. */
    isQuestion: z.boolean().optional(),
    /** One person's unblock is no answer to a prompt that had approvers. */
    hadApprovers: z.literal(true).optional(),
    /** It had time left when its attempt or its asker ended. */
    isCutShort: z.boolean().optional(),
  });

  const pause = z.object({
    agent: z.string(),
    reason: z.string(),
    /** When the task goes on by itself. Absent if only a human ends the pause. */
    until: z.number().optional(),
    /** When it goes on, or comes to a human if that is sooner. */
    waitEndsAt: z.number(),
    /** Of all the task's pauses since a human last acted, this one included. */
    count: z.int(),
    waitedMs: z.number(),
  });

  return z.object({
    spec,
    addedAt: z.number(),
    /** The id of the agent that added it. Absent if a human did. */
    addedBy: z.string().optional(),
    /** Spares each look at the task a read, which on a server is a round trip. */
    hasNoBody: z.literal(true).optional(),
    parents: z.array(z.string()),
    /** The parents that are not done. */
    waitingOn: z.array(z.string()),
    /** The children that were linked before this task was done, and so must be told when it is. */
    children: z.array(z.string()),
    /** It stays after the attempt has ended, for as long as its worker may still be at work. A check has one too. */
    claim: claim.optional(),
    terms: terms.optional(),
    attemptCount: z.int(),
    /** The latest attempts that have ended. */
    attempts: z.array(attempt),
    /** Of the attempts before those. */
    earlierUsage: usage.extend({ partial: z.array(z.enum(USAGE_MEASURES)).optional() }).optional(),
    /** Those of store format 1. Later notes are stored beside the snapshot, and only counted here. */
    notes: z.array(note),
    noteCount: z.int().optional(),
    spent: budgets,
    /** The latest usage limit. It stays after its end, so that the next wait is longer. */
    pause: pause.optional(),
    block: z
      .object({ reason: z.string(), by: z.string().optional(), missed: missedPrompt.optional() })
      .optional(),
    /** How often the task has come to a human. It tells one block or review from the next, which may look the same. */
    handovers: z.int().optional(),
    /** The commit with all that the latest attempt left in its worktree, or the one that a human accepted. */
    work: z.object({ commit: z.string(), isEmpty: z.boolean() }).optional(),
    /** The commit to which a human last requested changes. */
    reviewed: z.string().optional(),
    /** The merge that is under way. */
    merging: z.object({ by: z.string(), owner: ownerSchema, leaseMs: z.number() }).optional(),
    /** A merge's process died, perhaps after git had done its part. It stays until the task is next merged. */
    mergeWasCutShort: z.boolean().optional(),
    merged: z.object({ into: z.string(), commit: z.string(), by: z.string(), at: z.number() }).optional(),
  });
});

export const parseTaskContext = (stored: unknown) => context.parse(stored);
