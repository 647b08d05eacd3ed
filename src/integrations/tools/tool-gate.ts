import {
  HandraiseError,
  type GuardedFunction,
  type GuardOutcome,
  type RequestKey,
  type Session,
} from '../../index.js';
import { tellModel, tellModelOfEdit } from '../tell-model.js';
import type { SharedOptions } from './options.js';

/** One call that a model made. `context` is whatever its framework hands to a tool. */
export interface ToolCall<Context> {
  tool: string;
  callId: string | undefined;
  key: RequestKey | null;
  input: unknown;
  schema: object;
  context: Context;
  /** Whether the tool itself says that a human must be asked, which no allow rule or grant overrides. */
  needsApproval?: () => boolean | PromiseLike<boolean>;
}

/** What became of a call. `message` is for the model, and goes before the value if there are both. */
export type CallReport<Value> =
  | { status: 'succeeded'; hasValue: true; value: Value; message?: string; editedInput?: unknown }
  | { status: GuardOutcome['status']; hasValue: false; message: string; outcome?: GuardOutcome };

/** Thrown by a guarded function, before the tool starts, at an edit that only the tool's own parser can fault. */
export class UnfitEdit extends Error {
  override readonly name = 'UnfitEdit';

  constructor(problem: string) {
    super(`The edited input does not fit the tool, so this call did not run: ${problem}`);
  }
}

/** What the frameworks share: a tool call becomes a guarded call, and its outcome becomes words for a model. */
export class ToolGate<Context> {
  readonly #options: SharedOptions<Context>;

  constructor(options: SharedOptions<Context>) {
    this.#options = options;
  }

  get suspends(): boolean {
    return this.#options.mode === 'suspend';
  }

  /**
   * Raises the call's prompt, and gives its id if a human has yet to answer. The run's signal is left out:
   * a request's or a timeout's may well abort after the run has suspended.
   */
  async pendingPrompt(call: ToolCall<Context> & { key: RequestKey }): Promise<string | undefined> {
    try {
      const request = { ...(await this.#requestOf(call)), key: call.key };
      const { id, status } = await this.#sessionOf(call).propose(request);
      return status === 'pending' ? id : undefined;
    } catch (error) {
      // `run` meets the same refusal, and can tell the model.
      if (isRefusal(error)) return undefined;
      throw error;
    }
  }

  /** Whatever the framework believes about approval, the store decides here. An unanswered call waits. */
  async run<Value>(
    call: ToolCall<Context>,
    signals: readonly (AbortSignal | undefined)[],
    fn: GuardedFunction<unknown, Value>,
  ): Promise<CallReport<Value>> {
    const signal = AbortSignal.any([...signals, this.#options.signal].filter((each) => each !== undefined));
    try {
      const request = { ...(await this.#requestOf(call)), signal };
      return reportOf(await this.#sessionOf(call).guard(request, fn));
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return {
        status: 'failed',
        hasValue: false,
        message: `This call was refused and did not run: ${error.message}`,
      };
    }
  }

  #sessionOf({ context }: ToolCall<Context>): Session {
    const { session } = this.#options;
    return typeof session === 'function' ? session(context) : session;
  }

  async #requestOf({ tool, callId, key, input, schema, needsApproval }: ToolCall<Context>) {
    const { title, expiresIn, conch, onOpen, signal } = this.#options;
    return {
      tool,
      key,
      input,
      schema,
      meta: { callId },
      alwaysAsk: needsApproval && (await trueIfItThrows(needsApproval)),
      title: title?.({ tool, input }),
      expiresIn,
      conch,
      onOpen,
      signal,
    };
  }
}

async function trueIfItThrows(question: () => unknown): Promise<boolean> {
  try {
    return Boolean(await question());
  } catch {
    return true;
  }
}

/** A model can cause these, with input that is too deep or too large, so they must not end the run. */
function isRefusal(error: unknown): error is HandraiseError {
  return error instanceof HandraiseError && ['invalid_argument', 'limit_exceeded'].includes(error.code);
}

function reportOf<Value>(outcome: GuardOutcome<Value>): CallReport<Value> {
  const edit = outcome.editedInput === undefined ? undefined : tellModelOfEdit(outcome.editedInput);
  if (outcome.status === 'succeeded' && outcome.valueKept !== false)
    return {
      status: 'succeeded',
      hasValue: true,
      value: outcome.value,
      message: edit,
      editedInput: outcome.editedInput,
    };
  // By name, which a replay keeps.
  const isUnfit = outcome.status === 'failed' && outcome.error.name === 'UnfitEdit';
  const ending = isUnfit ? outcome.error.message : tellModel(outcome);
  return { status: outcome.status, hasValue: false, message: edit ? `${edit}\n${ending}` : ending, outcome };
}

/** Unlike a spread, it keeps the prototype and the hidden fields that frameworks put on their objects. */
export function copyWith<T extends object>(original: T, changes: object): T {
  // oxlint-disable-next-line typescript/no-unsafe-return, typescript/no-unsafe-argument -- the library types both calls with `any`
  return Object.create(Object.getPrototypeOf(original), {
    ...Object.getOwnPropertyDescriptors(original),
    ...Object.getOwnPropertyDescriptors(changes),
  });
}
