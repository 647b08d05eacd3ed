import * as z from 'zod';
import { durationArgument, functionArgument, parseArgument } from '../../base/arguments.js';
import { forwardAcrossCopies } from '../../base/copies.js';
import { durationMs, storedDurationMs, type Duration } from '../../base/duration.js';
import { toJsonText } from '../../base/json-text.js';
import { WaitLimit, waitOptions, type WaitOptions } from '../../base/wait-limit.js';
import type { PromptRequest } from '../../machines/prompt/protocol.js';
import { callForm, policyFor, type CallReading } from '../config/policy/call-reading.js';
import { statesTagged } from '../engine/actor-kind.js';
import { Asking, awaitApproval, awaitReply } from './asking.js';
import { withDeadline, type DeadlineOutcome } from './deadline.js';
import { guardAll, type GuardedCall } from './guard-all.js';
import { guard, propose } from './guard.js';
import { checkLimit, type LimitRequest } from './iteration-limit.js';
import type { AskOutcome, GuardOutcome, LimitOutcome, ProposedCall, QuestionOutcome } from './outcomes.js';
import { promptKind } from './prompt-kind.js';
import {
  prepareRequest,
  type AskRequest,
  type GuardRequest,
  type PreparedRequest,
  type QuestionRequest,
  type RequestKey,
} from './request.js';
import type { GuardedFunction } from './runner.js';
import { openHumanWait, type SessionContext } from './session-context.js';
import { ToolCalls } from './tool-calls.js';

/** A prompt that is stored and announced, and not yet waited for. */
export interface RaisedPrompt<Input = unknown> {
  id: string;
  /** Call it as often and as late as you like. */
  decision(options?: WaitOptions): Promise<AskOutcome<Input>>;
}

const keyedRequest = z.object({
  key: z.custom((key) => key !== null, 'must not be null, or no `guard` could find the prompt again'),
});

const humanWaitOptions = z.strictObject({ expiresIn: durationArgument.optional() });

/** One agent's side of the conversation. It is only a name: any process that uses the name shares it. */
export class Session {
  readonly name: string;
  readonly #context: SessionContext;

  /** @internal */
  constructor(context: SessionContext) {
    this.name = context.name;
    this.#context = context;
  }

  /**
   * Asks a human for approval, and waits. To run something at most once on it, use `guard`.
   * @example
   * const outcome = await session.ask({ title: 'Send this?', input: { to: 'ada@example.com' } });
   * if (outcome.status === 'approved') console.log(outcome.input.to);
   */
  async ask<Input = undefined>(request: AskRequest<Input>): Promise<AskOutcome<Input>> {
    const prepared = this.#prepare('ask', request);
    const waitLimit = this.#waitLimit({ wait: prepared.wait });
    return awaitApproval(await Asking.begin(this.#context, prepared, waitLimit), prepared, waitLimit);
  }

  /** The first half of `ask`. */
  async raise<Input = undefined>(request: AskRequest<Input>): Promise<RaisedPrompt<Input>> {
    const prepared = this.#prepare('ask', request);
    const asking = await Asking.begin(this.#context, prepared);
    if (asking instanceof Asking) asking.announceInBackground();
    const decision = async (options: WaitOptions = {}) => {
      const { wait = prepared.wait, signal } = parseArgument(waitOptions, options, 'options');
      return awaitApproval<Input>(asking, prepared, this.#waitLimit({ wait, signal }));
    };
    return { id: asking.id, decision };
  }

  /**
   * Asks, and runs `fn` with the approved input at most once, however many callers and crashes there are.
   * @example
   * const call = { tool: 'refund', input: { order: 17 }, key: ['turn-3', 'call-1'] };
   * const outcome = await session.guard(call, ({ order }) => `Refunded order ${order}.`);
   */
  async guard<Input = undefined, Value = unknown>(
    request: GuardRequest<Input>,
    fn: GuardedFunction<Input, Value>,
  ): Promise<GuardOutcome<Value, Input>> {
    parseArgument(functionArgument, fn, 'the guarded function');
    return guard(this.#context, this.#prepare('guard', request), fn);
  }

  /**
   * The first half of `guard`, for a caller that must know whether it would wait. It runs nothing, even what
   * a rule allows. A later `guard` with the same request, from any process, joins the prompt.
   */
  async propose<Input = undefined>(
    request: GuardRequest<Input> & { key: RequestKey },
  ): Promise<ProposedCall> {
    parseArgument(keyedRequest, request, 'request');
    return propose(this.#context, this.#prepare('guard', request));
  }

  /**
   * Guards calls side by side, and gives one outcome for each, in order. A call that is itself at fault, as
   * with input that is not JSON, is `failed`. At the deadline, what waits is `cancelled` and what runs is `unknown`.
   */
  guardAll<Inputs extends readonly unknown[] | []>(
    calls: { readonly [N in keyof Inputs]: GuardedCall<Inputs[N]> },
    options?: { deadline?: Duration },
  ): Promise<{ -readonly [N in keyof Inputs]: GuardOutcome<unknown, Inputs[N]> }>;
  guardAll(calls: readonly GuardedCall[], options: { deadline?: Duration } = {}): Promise<GuardOutcome[]> {
    return guardAll(this.#context, calls, options, ({ run, ...request }) => this.guard(request, run));
  }

  /**
   * Asks for text, or for one of some choices.
   * @example
   * const outcome = await session.question({ title: 'Which region?', choices: ['eu', 'us'] });
   */
  question<const Choice extends string = string>(
    request: QuestionRequest<Choice>,
  ): Promise<QuestionOutcome<Choice>>;
  async question(request: QuestionRequest): Promise<QuestionOutcome> {
    const prepared = this.#prepare('question', request);
    const waitLimit = this.#waitLimit({ wait: prepared.wait });
    return awaitReply(await Asking.begin(this.#context, prepared, waitLimit), waitLimit);
  }

  /** Call it before each iteration of a loop. At the limit, it asks a human whether to go on. */
  checkLimit(request: LimitRequest): Promise<LimitOutcome> {
    return checkLimit((extension) => this.ask(extension), request, this.#context.config.prompts.extendBy);
  }

  /**
   * Limits the time that `fn` takes, less what this session spends waiting on a human. At the limit it
   * returns, even if `fn` ignores the signal, and withdraws the prompts that were opened inside.
   * @example
   * const outcome = await session.withDeadline('2m', ({ signal }) => fetch('http://localhost:3000', { signal }));
   */
  async withDeadline<T>(
    limit: Duration,
    fn: (context: { signal: AbortSignal }) => T | PromiseLike<T>,
  ): Promise<DeadlineOutcome<T>> {
    parseArgument(functionArgument, fn, 'fn');
    return withDeadline(this.#context, durationMs(limit, 'the deadline'), fn);
  }

  /** Counts a prompt of your host's own as human wait, for at most `expiresIn` and a minute. */
  async humanWait<T>(fn: () => T | PromiseLike<T>, options: { expiresIn?: Duration } = {}): Promise<T> {
    parseArgument(functionArgument, fn, 'fn');
    const { expiresIn = this.#context.config.prompts.expiresInMs } = parseArgument(
      humanWaitOptions,
      options,
      'options',
    );
    const closeWindow = openHumanWait(this.#context, storedDurationMs(expiresIn, 'expiresIn'));
    try {
      return await fn();
    } finally {
      closeWindow();
    }
  }

  /** How long this session has waited on a human, in this process. */
  humanWaitMs(): number {
    return this.#context.ledger.totalMs(this.name);
  }

  /** Cancels the session's pending prompts and unused approvals, whichever process asked. Returns their ids. */
  async cancel(): Promise<string[]> {
    const { engine, unstored } = this.#context;
    for (const request of unstored) if (request.stored.session === this.name) unstored.delete(request);
    return engine.execute(async (tx) => {
      const open = await tx.find(promptKind, {
        session: this.name,
        states: statesTagged(promptKind.machine, 'open'),
      });
      for (const prompt of open)
        await tx.sendTo(prompt, { type: 'cancel', reason: 'Its session was cancelled.' });
      return open.map(({ id }) => id);
    });
  }

  /** @internal The same session, for a framework that knows how the rules should read one of its calls. */
  readingCalls(reading: CallReading): Session {
    const policy = policyFor(reading, this.#context.policy);
    return new Session({ ...this.#context, policy, callForm: callForm.parse(reading), place: reading.place });
  }

  /** @internal For the agent frameworks. */
  get toolCalls(): ToolCalls {
    return new ToolCalls(this.#context);
  }

  /** @internal As `question`, with an input that shows the human more than a title can. */
  async questionAbout(input: unknown, request: QuestionRequest): Promise<QuestionOutcome> {
    const prepared = this.#prepare('question', request);
    const { text, digest } = toJsonText(input, 'input');
    const stored = { ...prepared.stored, inputDigest: digest };
    const whole = { ...prepared, stored, payloads: { ...prepared.payloads, input: text } };
    const waitLimit = this.#waitLimit({ wait: prepared.wait });
    return awaitReply(await Asking.begin(this.#context, whole, waitLimit), waitLimit);
  }

  /** @internal The `meta` of each prompt of this session with this tool and input, oldest first. */
  async metaOfCalls(tool: string, input: unknown): Promise<unknown[]> {
    const { digest } = toJsonText(input, 'input');
    const reader = await this.#context.engine.read();
    const metas = await reader.view(promptKind, { session: this.name }, async (prompt) => {
      const { request } = prompt.snapshot.context;
      return request.tool === tool && request.inputDigest === digest
        ? reader.json(prompt, 'meta')
        : undefined;
    });
    return metas.filter((meta) => meta !== undefined);
  }

  static {
    forwardAcrossCopies(this);
  }

  /** @internal For a stored machine, which asks in this session with no process waiting. */
  static isInteractive(session: Session): boolean {
    return session.#context.interactive;
  }

  /** @internal Tells `onWarning` of a fault that a framework would show only to its model. */
  warn(warning: Error): void {
    this.#context.engine.warn(warning);
  }

  #prepare(kind: PromptRequest['kind'], request: unknown): PreparedRequest {
    return prepareRequest(kind, this.name, request, this.#context.config);
  }

  #waitLimit(options: WaitOptions): WaitLimit {
    return WaitLimit.of(this.#context.engine.clock, options);
  }
}
