import * as z from 'zod';
import { onAbort } from '../../base/abort.js';
import { nameArgument, parseArgument, textArgument } from '../../base/arguments.js';
import { timeArgument } from '../../base/time-argument.js';
import type { Report } from '../../machines/task/protocol.js';
import type { Usage } from '../../machines/task/usage.js';
import type { Context } from '../context.js';
import { CUT_OFF, endOfDelay, Lease } from '../engine/lease.js';
import { missedPrompt } from './attempt-prompts.js';
import { briefingFor } from './briefing.js';
import { cutToFit } from './notes.js';
import { attemptIsUnderWay, taskKind, type StoredTask } from './task-kind.js';
import type { Conversation, Task } from './task-view.js';

export interface AttemptReceipt {
  /**
   * `stale`: the attempt is over, and the report changed nothing.
   * `blocked`: nobody answered one of its prompts, so the task waits for a human instead.
   */
  status: 'recorded' | 'stale' | 'blocked';
}

const reportText = z.string().transform(cutToFit);
const summaryOptions = z.strictObject({ summary: reportText.optional() });
const failOptions = z.strictObject({ reason: reportText.optional() });
const blockOptions = z.strictObject({ reason: textArgument.pipe(reportText) });
const pauseOptions = blockOptions.extend({ until: timeArgument.optional() });
const tokens = z.int().min(0).max(1e13).optional();
const recordOptions = z.strictObject({
  conversation: z.strictObject({ agent: nameArgument, id: nameArgument }).optional(),
  usage: z
    .strictObject({
      inputTokens: tokens,
      outputTokens: tokens,
      costUsd: z.number().min(0).max(1e9).optional(),
    })
    .optional(),
});

interface Origin {
  /** The task as this process last saw it. */
  stored: StoredTask;
  /** Of the job that works on it in this process. */
  jobSignal?: AbortSignal;
}

/** One claim on a task. Whoever has its token can report, from any process. */
export class Attempt {
  /** As it was when this was made. */
  readonly task: Task;
  readonly token: string;
  readonly #context: Context;
  readonly #origin: Origin;
  #controller: AbortController | undefined;

  /** @internal */
  constructor(context: Context, task: Task, token: string, origin: Origin) {
    this.#origin = origin;
    this.task = task;
    this.token = token;
    this.#context = context;
  }

  /** Aborts once the attempt is over, as when a human blocks the task. On a server, also just before its lease lapses. */
  get signal(): AbortSignal {
    // Watching begins at first use, so that a claimer that never looks pays nothing.
    return (this.#controller ??= this.#watch()).signal;
  }

  /** The task, its parents' summaries, earlier attempts and human notes, as Markdown. */
  async briefing(): Promise<string> {
    return briefingFor(await this.#context.engine.read(), this.task, this.#context.ownCommand());
  }

  /** A sign of life. */
  async heartbeat(): Promise<AttemptReceipt> {
    const { actor, receipt } = await this.#context.engine.send(this.#address, {
      type: 'heartbeat',
      token: this.token,
    });
    this.#origin.stored = actor;
    return { status: receipt?.status === 'recorded' ? 'recorded' : 'stale' };
  }

  /**
   * Keeps the agent's conversation, for a later attempt to resume, and its usage. Give the attempt's totals so
   * far, as often as they grow. This works after the attempt has ended too.
   * @example
   * await attempt.record({ usage: { inputTokens: 1200, outputTokens: 80, costUsd: 0.02 } });
   */
  async record(facts: { conversation?: Conversation; usage?: Usage }): Promise<AttemptReceipt> {
    const { receipt } = await this.#context.engine.send(this.#address, {
      type: 'record',
      token: this.token,
      ...parseArgument(recordOptions, facts, 'facts'),
    });
    return { status: receipt?.status === 'recorded' ? 'recorded' : 'stale' };
  }

  /** The summary is passed on to the tasks that come after this one. */
  async complete(options: { summary?: string } = {}): Promise<AttemptReceipt> {
    return this.#report({
      type: 'complete',
      token: this.token,
      text: parseArgument(summaryOptions, options, 'options').summary,
    });
  }

  async requestReview(options: { summary?: string } = {}): Promise<AttemptReceipt> {
    return this.#report({
      type: 'requestReview',
      token: this.token,
      text: parseArgument(summaryOptions, options, 'options').summary,
    });
  }

  /** Counts towards the breaker. */
  async fail(options: { reason?: string } = {}): Promise<AttemptReceipt> {
    return this.#report({
      type: 'fail',
      token: this.token,
      text: parseArgument(failOptions, options, 'options').reason,
    });
  }

  /** Hands the task to a human. Nothing but their unblock gives it back. */
  async block(options: { reason: string }): Promise<AttemptReceipt> {
    return this.#report({
      type: 'raiseHand',
      token: this.token,
      text: parseArgument(blockOptions, options, 'options').reason,
    });
  }

  /**
   * Ends the attempt at a usage limit, with no failure counted. The worker gets no task of this board until the
   * limit resets, or without `until`, for a wait that doubles each time.
   * @example
   * await attempt.pause({ reason: 'The five-hour limit is reached.', until: '2030-01-31T22:00:00Z' });
   */
  async pause(options: { reason: string; until?: Date | string }): Promise<AttemptReceipt> {
    const { reason, until } = parseArgument(pauseOptions, options, 'options');
    const resetsAt = until === undefined ? undefined : Date.parse(until);
    return this.#report({ type: 'pause', token: this.token, text: reason, resetsAt });
  }

  /** @internal For a dispatcher's worker that can work on no task. It is ended, and the dispatcher stops with the reason. */
  async cannotWork(options: { reason: string }): Promise<AttemptReceipt> {
    return this.#report({
      type: 'cannotWork',
      token: this.token,
      text: parseArgument(blockOptions, options, 'options').reason,
    });
  }

  /** @internal For a dispatcher that could not ready the workspace. The block is its own, since no worker has started. */
  blockUnstarted(reason: string): Promise<AttemptReceipt> {
    return this.#report({ type: 'raiseHand', token: this.token, text: reason, by: 'the dispatcher' });
  }

  get #address() {
    return { kind: taskKind, id: this.task.id };
  }

  #report(report: Report): Promise<AttemptReceipt> {
    return this.#context.engine.execute(async (tx) => {
      const task = await tx.get(taskKind, this.task.id);
      if (!task) return { status: 'stale' };
      const { receipt } = await tx.send(task, { missed: await missedPrompt(tx, task), ...report });
      return {
        status: receipt?.status === 'recorded' || receipt?.status === 'blocked' ? receipt.status : 'stale',
      };
    });
  }

  #watch(): AbortController {
    const { stored, jobSignal } = this.#origin;
    const controller = new AbortController();
    const end = (reason: unknown) => controller.abort(reason);
    const lengthMs = stored.snapshot.context.terms?.leaseMs ?? 0;
    // The claimer's own heartbeats renew it.
    const lease = new Lease(this.#context, stored, {
      lengthMs,
      endOf: (task) => (task.snapshot.hasTag('owned') ? (endOfDelay(task, 'lease') ?? 0) : undefined),
      onCutOff: () => end(new DOMException(CUT_OFF, 'AbortError')),
    });
    const next = (task: StoredTask) => {
      const { snapshot, row } = task;
      const isLive = attemptIsUnderWay(task) && snapshot.context.claim?.token === this.token;
      if (!isLive)
        end(new DOMException(`The attempt is over, and the task is now ${row.state}.`, 'AbortError'));
      else lease.observe(task);
    };
    const stops = [
      this.#context.engine.watch(this.#address, { next, error: end }),
      onAbort(jobSignal ? [jobSignal] : [], end),
      () => lease.stop(),
    ];
    onAbort([controller.signal], () => stops.forEach((stop) => stop()));
    // The first read of the task may never come back. It gets a moment, since another process may have renewed the lease.
    const leaseEndsAt = endOfDelay(stored, 'lease');
    if (leaseEndsAt !== undefined)
      lease.endAt(Math.max(leaseEndsAt, this.#context.engine.clock.now() + lengthMs / 8));
    return controller;
  }
}
