import * as z from 'zod';
import { byOptions, nameArgument, parseArgument, textArgument } from '../../base/arguments.js';
import { HandraiseError, hasCode, toError } from '../../base/error.js';
import type { ByOptions } from '../../base/operator.js';
import type { taskMachine } from '../../machines/task/machine.js';
import {
  MOST_NOTES,
  type Act,
  type Note,
  type SavedWork,
  type Sender,
} from '../../machines/task/protocol.js';
import type { Context } from '../context.js';
import type { Sent } from '../engine/transaction.js';
import { jobKind, type StoredJob } from '../jobs/job-kind.js';
import type { Supervisor } from '../jobs/supervisor.js';
import { saveUnfinishedWork } from './checks.js';
import { executeLinking } from './cycles.js';
import { addChildren, asParent, checkRelatives, findTask, requireTask } from './dependencies.js';
import { notePayload, noteText } from './notes.js';
import { caller, type Identify } from './sender.js';
import { nameOfTask } from './task-kind.js';
import { stateOf, type TaskState } from './task-view.js';
import { hasBranch, stepLimitsOf, workspaceUserOf } from './workers.js';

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
const acceptOptions = decisionOptions.extend({
  commit: z
    .string()
    .trim()
    .toLowerCase()
    .regex(/^[\da-f]{7,64}$/, "must be a commit's id, or at least 7 characters of it")
    .optional(),
});
const linkOptions = byOptions.extend({ after: nameArgument });
const blockOptions = decisionOptions.extend({ reason: textArgument });
const cancelOptions = byOptions.extend({ reason: z.string().optional() });
const unblockOptions = decisionOptions.extend({
  note: z.string().optional(),
  approve: z.boolean().optional(),
});
const feedbackOptions = decisionOptions.extend({ feedback: textArgument });

const NOTE_KINDS: Partial<Record<Act['type'], Note['kind']>> = {
  comment: 'comment',
  unblock: 'unblock',
  requestChanges: 'feedback',
};

/** @internal What is done to a task without an attempt's token. `Board` describes each verb, and the chart decides. */
export class Steering {
  readonly #context: Context;
  readonly #supervisor: Supervisor;
  readonly #board: string;
  readonly #client: string | undefined;

  constructor(context: Context, supervisor: Supervisor, board: string, client: string | undefined) {
    this.#supervisor = supervisor;
    this.#context = context;
    this.#board = board;
    this.#client = client;
  }

  caller(by?: string): Identify {
    return caller(this.#context, { client: this.#client, by });
  }

  async link(task: string, options: unknown): Promise<TaskReceipt> {
    parseArgument(nameArgument, task, 'task');
    const { after, identify } = this.#parse(linkOptions, options);
    const answer = await executeLinking(this.#context.engine, async (tx, checkNoCycle) => {
      const child = await requireTask(tx, this.#board, task, 'The task');
      const parent = await requireTask(tx, this.#board, after, 'The parent');
      const sender = await identify(tx);
      const sent = await tx.send(child, { type: 'link', parent: asParent(parent), ...sender });
      if (sent.receipt?.status === 'recorded') {
        await checkNoCycle(child, parent);
        checkRelatives(sent.actor);
        await addChildren(tx, parent, [child.id]);
      }
      return { sender, ...sent };
    });
    return receiptOf('link', answer);
  }

  async unlink(task: string, options: unknown): Promise<TaskReceipt> {
    const { after, identify } = this.#parse(linkOptions, options);
    const reader = await this.#context.engine.read();
    const child = await findTask(reader, this.#board, parseArgument(nameArgument, task, 'task'));
    // A parent that is damaged, or has been discarded, is known only to its children.
    const isListed = child?.snapshot.context.parents.includes(after);
    const parent = isListed ? after : (await requireTask(reader, this.#board, after, 'The parent')).id;
    return this.#send(task, { type: 'unlink', parent }, identify);
  }

  async comment(task: string, text: string, options: unknown): Promise<TaskReceipt> {
    const { identify } = this.#parse(byOptions, options);
    const checked = noteText(parseArgument(textArgument, text, 'text'));
    return this.#send(task, { type: 'comment', text: checked }, identify);
  }

  async block(task: string, options: unknown): Promise<TaskReceipt> {
    const { reason, attempt, identify } = this.#parse(blockOptions, options);
    return this.#send(task, { type: 'block', text: noteText(reason), attempt }, identify);
  }

  async unblock(task: string, options: unknown): Promise<TaskReceipt> {
    const { note, approve, attempt, identify } = this.#parse(unblockOptions, options);
    return this.#send(task, { type: 'unblock', text: noteText(note), approve, attempt }, identify);
  }

  async accept(task: string, options: unknown): Promise<TaskReceipt> {
    const { attempt, commit, identify } = this.#parse(acceptOptions, options);
    return this.#send(task, { type: 'accept', attempt, commit, tip: await this.#tipOf(task) }, identify);
  }

  async requestChanges(task: string, options: unknown): Promise<TaskReceipt> {
    const { feedback, attempt, identify } = this.#parse(feedbackOptions, options);
    const text = noteText(feedback);
    return this.#send(
      task,
      { type: 'requestChanges', text, attempt, tip: await this.#tipOf(task) },
      identify,
    );
  }

  async cancel(task: string, options: unknown): Promise<TaskReceipt> {
    const { reason, identify } = this.#parse(cancelOptions, options);
    return this.#send(task, { type: 'cancel', text: noteText(reason) }, identify);
  }

  async archive(task: string, options: unknown): Promise<TaskReceipt & { kept?: string }> {
    const { engine, workspaces } = this.#context;
    const receipt = await this.#send(task, { type: 'archive' }, this.#parse(byOptions, options).identify);
    const stored = await findTask(await engine.read(), this.#board, task);
    const user = stored?.snapshot.matches('archived') ? workspaceUserOf(stored) : undefined;
    if (!stored || !user) return receipt;
    if (stored.snapshot.context.claim)
      return { ...receipt, kept: 'Its worker has not exited yet. Archive it again to clean up.' };
    return { ...receipt, kept: await workspaces.cleanUp(user) };
  }

  async #tipOf(task: string): Promise<SavedWork | undefined> {
    const { engine, workspaces } = this.#context;
    const stored = await findTask(
      await engine.read(),
      this.#board,
      parseArgument(nameArgument, task, 'task'),
    );
    const user = stored && hasBranch(stored) && workspaceUserOf(stored);
    return user ? workspaces.tipOf(user, stepLimitsOf(this.#context)) : undefined;
  }

  #parse<T extends ByOptions>(schema: z.ZodType<T>, options: unknown): T & { identify: Identify } {
    const checked = parseArgument(schema, options, 'options');
    return { identify: this.caller(checked.by), ...checked };
  }

  async #send(task: string, act: Act, identify: Identify): Promise<TaskReceipt> {
    parseArgument(nameArgument, task, 'task');
    const [kind, text] = [NOTE_KINDS[act.type], 'text' in act ? act.text : undefined];
    let worker: StoredJob | undefined;
    const committed = this.#context.engine.execute(async (tx) => {
      const stored = await findTask(tx, this.#board, task);
      if (!stored) return undefined;
      const sender = await identify(tx);
      const note = kind && text ? notePayload(stored, { kind, by: sender.by, at: tx.at, text }) : undefined;
      const sent = await tx.send(stored, { ...act, ...sender }, note);
      const job = sent.actor.snapshot.context.claim?.job;
      const endsAttempt = stored.snapshot.matches('running') && !sent.actor.snapshot.matches('running');
      worker = job && endsAttempt ? await tx.get(jobKind, job.id).catch(() => undefined) : undefined;
      return { sender, ...sent };
    });
    const answer = await committed.catch(async (error: unknown) => {
      // The chart would have ended this worker, which may be what fills the disk.
      if (worker && hasCode(error, 'store_full')) {
        const reason = `A ${act.type} stopped it, and could not be stored.`;
        await this.#supervisor.endUnrecorded(worker, { cause: 'interrupted', reason });
      }
      throw error;
    });
    if (worker?.snapshot.hasTag('mustStop')) await this.#endIfOrphan(worker);
    return answer ? receiptOf(act.type, answer) : { status: 'notFound' };
  }

  /** A worker outlives its dispatcher, and no other process would then end it. */
  async #endIfOrphan(worker: StoredJob): Promise<void> {
    const { engine } = this.#context;
    try {
      await engine.probeOwners(jobKind);
      const job = await (await engine.read()).get(jobKind, worker.id);
      const taken = job && (await this.#supervisor.takeOver(job));
      if (!taken) return;
      await taken.ended;
      await saveUnfinishedWork(this.#context, worker);
    } catch (error) {
      // The act is recorded all the same.
      engine.warn(toError(error));
    }
  }
}

/** @internal It throws only after the commit, so that the journal keeps what was refused. */
export function receiptOf(
  verb: Act['type'],
  { actor, receipt, sender }: Sent<typeof taskMachine> & { sender: Sender },
): TaskReceipt {
  if (receipt?.status === 'forbidden') {
    const what = verb === 'requestChanges' ? 'request changes to' : verb;
    throw new HandraiseError(
      'forbidden',
      `Cannot ${what} ${nameOfTask(actor)} as ${sender.by}: that is for a human to do. Nothing has changed. ` +
        'Do it from your own terminal, where HANDRAISE_TASK is not set.',
    );
  }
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
