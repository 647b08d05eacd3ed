import {
  HandraiseError,
  type GuardedFunction,
  type GuardOutcome,
  type RequestKey,
  type Session,
} from '../../index.js';
import { toError, type CallReading } from '../../internal.js';
import { DEFERRED, tellModel, tellModelOfConflict, tellModelOfEdit } from '../tell-model.js';
import { askApp, type CallRequest } from './call-request.js';
import { jsonFormOf } from './json-form.js';
import type { SharedOptions } from './options.js';

export type Framework = 'ai-sdk' | 'openai-agents' | 'langgraph';

/** One call that a model made. `context` is whatever its framework hands to a tool. */
export interface ToolCall<Context> extends CallReading {
  tool: string;
  callId: string | undefined;
  key: RequestKey | null;
  /** How often the tool has interrupted its graph. Each start is a call of its own, also under an app's own key. */
  restarts?: number;
  input: unknown;
  schema: object | undefined;
  /** Stored beside the call's id. */
  meta?: object;
  context: Context;
  /** Whether the tool itself says that a human must be asked, which no allow rule or grant overrides. */
  needsApproval?: () => boolean | PromiseLike<boolean>;
  /** For a deferred call: whether the tool must get its stored input as it is. It throws if none would serve. */
  asStored?: () => Promise<true | undefined>;
}

/** What became of a call. `message` is for the model, and goes before the value if there are both. */
export type CallReport<Value> =
  | {
      status: 'succeeded';
      hasValue: true;
      value: Value;
      message?: string;
      editedInput?: unknown;
      outcome: GuardOutcome;
    }
  | {
      status: GuardOutcome['status'] | 'conflict';
      hasValue: false;
      message: string;
      outcome?: GuardOutcome;
      /** The prompt that it waits on, or that holds its key. */
      promptId?: string;
    };

/** Thrown by a guarded function, before the tool starts, at an edit that only the tool's own parser can fault. */
export class UnfitEdit extends Error {
  override readonly name = 'UnfitEdit';
  readonly problem: string;

  /** A deferred call's input may also have been approved before a deploy changed the tool. */
  constructor(problem: string, input: 'edited' | 'approved' = 'edited') {
    super(`The ${input} input does not fit the tool, so this call did not run: ${problem}`);
    this.problem = problem;
  }
}

/** What the frameworks share: a tool call becomes a guarded call, and its outcome becomes words for a model. */
export class ToolGate<Context> {
  readonly #options: SharedOptions<Context>;
  readonly #framework: Framework;

  constructor(framework: Framework, options: SharedOptions<Context>) {
    this.#framework = framework;
    this.#options = options;
  }

  get suspends(): boolean {
    return this.#options.mode === 'suspend';
  }

  get defers(): boolean {
    return this.#options.mode === 'defer';
  }

  /** The run's signal, where it counts. A run that defers is a request, whose browser may hang up in mid-payment. */
  runSignal(signal: AbortSignal | undefined): AbortSignal | undefined {
    return this.defers ? undefined : signal;
  }

  /**
   * Raises the call's prompt, and gives its id if a human has yet to answer. The run's signal is left out:
   * a request's or a timeout's may well abort after the run has suspended. A caller that gives `withdrawal`
   * means to take the prompt back if it is pending, so `onOpen` does not hear of it.
   */
  async pendingPrompt(
    call: ToolCall<Context> & { key: RequestKey },
    withdrawal?: AbortSignal,
  ): Promise<string | undefined> {
    try {
      const quietly = withdrawal && { onOpen: undefined, signal: this.#signalWith([withdrawal]) };
      const request = { ...(await this.#requestOf(call)), key: call.key, ...quietly };
      const proposed = await this.#callsOf(call).propose(request);
      return proposed.status === 'pending' ? proposed.id : undefined;
    } catch (error) {
      // `run` meets the same refusal, and can tell the model.
      if (isRefusal(error)) return undefined;
      throw this.warn(call.context, error);
    }
  }

  /** Whatever the framework believes about approval, the store decides here. An unanswered call waits. */
  async run<Value>(
    call: ToolCall<Context>,
    signals: readonly (AbortSignal | undefined)[],
    fn: GuardedFunction<unknown, Value>,
  ): Promise<CallReport<Value>> {
    const signal = this.#signalWith(signals);
    try {
      const request = { ...(await this.#requestOf(call)), signal };
      const outcome = await this.#callsOf(call).guard(request, fn);
      if (outcome.status === 'conflict') {
        const { status, earlier } = outcome;
        return { status, hasValue: false, message: tellModelOfConflict(earlier), promptId: earlier.id };
      }
      if (this.defers && outcome.status === 'pending')
        return { status: 'pending', hasValue: false, message: DEFERRED, promptId: outcome.id };
      return reportOf(outcome);
    } catch (error) {
      if (isRefusal(error)) return this.refuse(call.context, error);
      throw this.warn(call.context, error);
    }
  }

  /** A call that the guard cannot take. Nothing of it is stored, so the programmer is told as well as the model. */
  refuse(context: Context | undefined, fault: Error): CallReport<never> {
    const message = `This call was refused and did not run: ${fault.message}`;
    this.warn(context, fault);
    return { status: 'failed', hasValue: false, message };
  }

  /** Tells the programmer of a fault, and returns it. A framework hands what a tool throws only to its model. */
  warn(context: Context | undefined, fault: unknown): unknown {
    try {
      this.sessionIn(context).warn(toError(fault));
    } catch {
      // The fault may be that there is no session.
      process.emitWarning(toError(fault));
    }
    return fault;
  }

  sessionIn(context: Context | undefined): Session {
    const { session } = this.#options;
    if (typeof session !== 'function') return session;
    const found = context === undefined ? undefined : session(context);
    if (found instanceof Object && 'guard' in found) return found;
    throw new TypeError(
      'The function in options.session must give a session, such as hr.session(conversationId).',
    );
  }

  #signalWith(signals: readonly (AbortSignal | undefined)[]): AbortSignal {
    return AbortSignal.any([...signals, this.#options.signal].filter((each) => each !== undefined));
  }

  #callsOf(call: ToolCall<Context>) {
    return readingCalls(this.sessionIn(call.context), call).toolCalls;
  }

  async #requestOf(call: ToolCall<Context>) {
    const { tool, callId, key, input, schema, meta, needsApproval, continues, restarts } = call;
    const { title, expiresIn, lapsesIn, conch, onOpen, signal } = this.#options;
    const own = await this.#ownRequestOf(call);
    const ownKey = restarts && own.key !== undefined ? [own.key, 'restart', restarts].flat() : own.key;
    return {
      tool,
      key,
      input,
      schema,
      meta: { ...own.meta, callId, ...meta },
      alwaysAsk: needsApproval && (await trueIfItThrows(needsApproval)),
      title: own.title ?? title?.({ tool, input }),
      // The key and the approval are those of the call that this one carries on.
      ...(continues === undefined && { ownKey, approvers: own.approvers }),
      requester: own.requester,
      editable: own.editable,
      expiresIn: own.expiresIn ?? expiresIn,
      lapsesIn: own.lapsesIn ?? lapsesIn,
      deferral: this.defers ? { framework: this.#framework, asStored: await call.asStored?.() } : undefined,
      conch,
      onOpen,
      signal,
    };
  }

  async #ownRequestOf({ tool, input, parse, callId, context }: ToolCall<Context>): Promise<CallRequest> {
    const { request } = this.#options;
    return request ? askApp(request, { tool, input: parse ? parse(input) : input, callId, context }) : {};
  }
}

/** The session, with its rules reading a call as the framework says. */
export function readingCalls(
  session: Session,
  { bareName, steps = 'commands', parse, continues }: CallReading,
): Session {
  const parseToJson = parse && ((input: unknown) => jsonFormOf(parse(input)));
  return session.readingCalls({ bareName, steps, parse: parseToJson, continues });
}

export async function trueIfItThrows(question: () => unknown): Promise<boolean> {
  try {
    return Boolean(await question());
  } catch {
    return true;
  }
}

/** A model can cause these, with input that is too deep or too large, so they must not end the run. */
export function isRefusal(error: unknown): error is HandraiseError {
  return error instanceof HandraiseError && ['invalid_argument', 'limit_exceeded'].includes(error.code);
}

export function reportOf<Value>(outcome: GuardOutcome<Value>): CallReport<Value> {
  const { editedInput, status } = outcome;
  const edit =
    editedInput === undefined ? undefined : tellModelOfEdit(editedInput, { hasRun: status === 'succeeded' });
  if (outcome.status === 'succeeded' && outcome.valueKept !== false)
    return { status: 'succeeded', hasValue: true, value: outcome.value, message: edit, editedInput, outcome };
  // By name, which a replay keeps.
  const isUnfit = outcome.status === 'failed' && outcome.error.name === 'UnfitEdit';
  const ending = isUnfit ? outcome.error.message : tellModel(outcome);
  return { status, hasValue: false, message: edit ? `${edit}\n${ending}` : ending, outcome };
}

/** What `guardTools` throws at a tool that would otherwise run here with no guard. */
export const cannotGuard = (place: string, why: string) =>
  new HandraiseError('invalid_argument', `${place} cannot be guarded. ${why}`);

/** What it throws at a tool that `runDeferred` could not run. */
export const cannotDefer = (place: string, why: string) =>
  new HandraiseError(
    'invalid_argument',
    `${place} cannot be deferred. ${why} Give it a guardTools of its own, with another mode.`,
  );

/** A tool that someone else runs is only a description. */
export const holdsCode = (tool: object) =>
  Reflect.ownKeys(tool).some((field) => typeof Reflect.get(tool, field) === 'function');

/** Unlike a spread, it keeps the prototype and the hidden fields that frameworks put on their objects. */
export function copyWith<T extends object>(original: T, changes: object): T {
  // oxlint-disable-next-line typescript/no-unsafe-return, typescript/no-unsafe-argument -- the library types both calls with `any`
  return Object.create(Object.getPrototypeOf(original), {
    ...Object.getOwnPropertyDescriptors(original),
    ...Object.getOwnPropertyDescriptors(changes),
  });
}
