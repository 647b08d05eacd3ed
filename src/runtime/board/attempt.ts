import * as z from 'zod';
import { onAbort } from '../../base/abort.js';
import { parseArgument, textArgument } from '../../base/arguments.js';
import type { Report } from '../../machines/task/protocol.js';
import type { Context } from '../context.js';
import { CUT_OFF, endOfDelay, Lease } from '../engine/lease.js';
import { missedPrompt } from './attempt-prompts.js';
import { briefingFor } from './briefing.js';
import { cutToFit } from './notes.js';
import { attemptIsUnderWay, taskKind, type StoredTask } from './task-kind.js';
import type { Task } from './task-view.js';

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
