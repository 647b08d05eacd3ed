import * as z from 'zod';
import { byOptions, nameArgument, parseArgument, textArgument } from '../../base/arguments.js';
import { HandraiseError } from '../../base/error.js';
import { requireHuman, type ByOptions } from '../../base/operator.js';
import { taskMachine } from '../../machines/task/machine.js';
import { MOST_NOTES } from '../../machines/task/protocol.js';
import type { Context } from '../context.js';
import type { Sent } from '../engine/transaction.js';
import { noteText } from './attempt.js';
import { addChild, checkNoCycle, findTask, requireTask } from './dependencies.js';
import type { TaskMessage } from './task-kind.js';
import { stateOf, type TaskState } from './task-view.js';
import { workspaceUserOf } from './workers.js';

/** Only `recorded` changed anything. `conflict` means that the act does not fit the task as it is. */
export interface TaskReceipt {
  status: 'recorded' | 'duplicate' | 'conflict' | 'notFound';
  /** The task's state afterwards. */
  state?: TaskState;
}

export interface TaskDecisionOptions extends ByOptions {
  /** The number of its latest attempt as you saw it, or 0 for none. If there has been another, it is a `conflict`. */
  attempt?: number;
}

const decisionOptions = byOptions.extend({ attempt: z.int().nonnegative().optional() });
const linkOptions = byOptions.extend({ after: nameArgument });
const blockOptions = byOptions.extend({ reason: textArgument });
const cancelOptions = byOptions.extend({ reason: z.string().optional() });
const unblockOptions = decisionOptions.extend({
  note: z.string().optional(),
  approve: z.boolean().optional(),
});
const feedbackOptions = decisionOptions.extend({ feedback: textArgument });

/** @internal What anyone but a task's own worker does to it. `Board` describes each verb, and the chart decides. */
export class Steering {
  readonly #context: Context;
  readonly #board: string;

  constructor(context: Context, board: string) {
    this.#context = context;
    this.#board = board;
  }

  async link(task: string, options: unknown): Promise<TaskReceipt> {
    parseArgument(nameArgument, task, 'task');
    const { after, by } = this.#parse(linkOptions, options);
    return this.#context.engine.execute(async (tx) => {
      const child = await requireTask(tx, this.#board, task, 'The task');
      const parent = await requireTask(tx, this.#board, after, 'The parent');
      await checkNoCycle(tx, child, parent);
      return receiptOf(
        await tx.sendTo(child, { type: 'link', parent: await addChild(tx, parent.id, child.id), by }),
      );
    });
  }

  async unlink(task: string, options: unknown): Promise<TaskReceipt> {
    const { after, by } = this.#parse(linkOptions, options);
    const reader = await this.#context.engine.read();
    const child = await findTask(reader, this.#board, parseArgument(nameArgument, task, 'task'));
    // A parent that is damaged, or has been discarded, is known only to its children.
    const isListed = child?.snapshot.context.parents.includes(after);
    const parent = isListed ? after : (await requireTask(reader, this.#board, after, 'The parent')).id;
    return this.#send(task, { type: 'unlink', parent, by });
  }

  async comment(task: string, text: string, options: unknown): Promise<TaskReceipt> {
    const { by } = this.#parse(byOptions, options);
    return this.#send(task, {
      type: 'comment',
      by,
      text: noteText(parseArgument(textArgument, text, 'text')),
    });
  }

  async block(task: string, options: unknown): Promise<TaskReceipt> {
    const { reason, by } = this.#parse(blockOptions, options);
    return this.#send(task, { type: 'block', by, text: noteText(reason) });
  }

  async unblock(task: string, options: unknown): Promise<TaskReceipt> {
    requireHuman(this.#context.operator, 'unblock');
    const { note, ...rest } = this.#parse(unblockOptions, options);
    return this.#send(task, { type: 'unblock', text: noteText(note), ...rest });
  }

  async accept(task: string, options: unknown): Promise<TaskReceipt> {
    requireHuman(this.#context.operator, 'accept');
    return this.#send(task, { type: 'accept', ...this.#parse(decisionOptions, options) });
  }

  async requestChanges(task: string, options: unknown): Promise<TaskReceipt> {
    requireHuman(this.#context.operator, 'request changes');
    const { feedback, ...rest } = this.#parse(feedbackOptions, options);
    return this.#send(task, { type: 'requestChanges', text: noteText(feedback), ...rest });
  }

  async cancel(task: string, options: unknown): Promise<TaskReceipt> {
    const { reason, by } = this.#parse(cancelOptions, options);
    return this.#send(task, { type: 'cancel', by, text: noteText(reason) });
  }

  async archive(task: string, options: unknown): Promise<TaskReceipt & { kept?: string }> {
    const { engine, workspaces } = this.#context;
    const receipt = await this.#send(task, { type: 'archive', ...this.#parse(byOptions, options) });
    const stored = await findTask(await engine.read(), this.#board, task);
    const user = stored?.snapshot.matches('archived') ? workspaceUserOf(stored) : undefined;
    if (!stored || !user) return receipt;
    if (stored.snapshot.context.claim)
      return { ...receipt, kept: 'Its worker has not exited yet. Archive it again to clean up.' };
    return { ...receipt, kept: await workspaces.cleanUp(user) };
  }

  #parse<T extends ByOptions>(schema: z.ZodType<T>, options: unknown): T & { by: string } {
    const checked = parseArgument(schema, options, 'options');
    return { ...checked, by: checked.by ?? this.#context.operator.name };
  }

  #send(task: string, event: TaskMessage): Promise<TaskReceipt> {
    parseArgument(nameArgument, task, 'task');
    return this.#context.engine.execute(async (tx) => {
      const stored = await findTask(tx, this.#board, task);
      return stored ? receiptOf(await tx.send(stored, event)) : { status: 'notFound' };
    });
  }
}

function receiptOf({ actor, receipt }: Sent<typeof taskMachine>): TaskReceipt {
  if (receipt?.status === 'full') {
    throw new HandraiseError(
      'limit_exceeded',
      `The limit is ${MOST_NOTES} comments on a task, and ${actor.id} has that many. Go on in a new task.`,
    );
  }
  const status =
    receipt?.status === 'recorded' || receipt?.status === 'duplicate' ? receipt.status : 'conflict';
  return { status, state: stateOf(actor) };
}
