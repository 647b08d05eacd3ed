import * as z from 'zod';
import { taskMachine } from '../../machines/task/machine.js';
import type { TaskContext } from '../../machines/task/protocol.js';
import type { ActorKind, StoredActor } from '../engine/actor-kind.js';
import { ownerSchema } from '../engine/owner-schema.js';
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

const text = z.string();
const texts = z.array(text);
const count = z.int();
const time = z.number();

const contextSchema = z.object({
  spec: z.object({
    board: text,
    title: text,
    key: text.optional(),
    priority: count,
    assignee: text.optional(),
    workspace: z
      .discriminatedUnion('type', [
        z.object({ type: z.literal('scratch') }),
        z.object({ type: z.literal('folder'), path: text }),
        z.object({ type: z.literal('worktree'), repository: text, base: text.optional() }),
      ])
      .optional(),
    notBefore: time.optional(),
    timeLimitMs: time.optional(),
  }),
  addedAt: time,
  parents: texts,
  waitingOn: texts,
  children: texts,
  claim: z
    .object({
      token: text,
      worker: text,
      job: z.object({ id: text, onExit: z.enum(['review', 'complete', 'fail']) }).optional(),
      owner: ownerSchema.optional(),
      afterSeq: count,
      startedAt: time,
    })
    .optional(),
  terms: z
    .object({
      leaseMs: time,
      windDownMs: time,
      failures: count,
      violations: count,
      rateLimits: count,
      rateLimitWaitMs: time,
      recoveries: count,
      coolDownMs: time,
      reclaim: z.boolean(),
    })
    .optional(),
  attemptCount: count,
  attempts: z.array(
    z.object({
      number: count,
      worker: text,
      job: text.optional(),
      startedAt: time,
      endedAt: time,
      outcome: z.enum([
        'completed',
        'review',
        'blocked',
        'failed',
        'violation',
        'rateLimited',
        'interrupted',
        'cancelled',
        'lost',
      ]),
      text: text.optional(),
    }),
  ),
  notes: z.array(z.object({ kind: z.enum(['comment', 'unblock', 'feedback']), by: text, at: time, text })),
  spent: z.object({ failures: count, violations: count, rateLimits: count, recoveries: count }),
  block: z
    .object({
      reason: text,
      by: text.optional(),
      missed: z.object({ id: text, about: text, isQuestion: z.boolean().optional() }).optional(),
    })
    .optional(),
  handovers: count.optional(),
}) satisfies z.ZodType<TaskContext>;

const JOURNALLED_CHARACTERS = 500;

export const taskKind: ActorKind<typeof taskMachine> = {
  machine: taskMachine,
  version: 1,
  checkContext: (context) => contextSchema.parse(context),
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
