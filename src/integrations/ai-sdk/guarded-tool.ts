import { EventEmitter, on } from 'node:events';
import { isDeepStrictEqual, types } from 'node:util';
import { asSchema, type Schema, type Tool } from 'ai';
import { HandraiseError } from '../../index.js';
import { toError } from '../../internal.js';
import { isPlainJson, jsonFormOf } from '../tools/json-form.js';
import {
  cannotDefer,
  copyWith,
  isRefusal,
  UnfitEdit,
  type CallReport,
  type ToolCall,
  type ToolGate,
} from '../tools/tool-gate.js';
import { before, isResumed, placeOf, resumedKey } from './history.js';
import { orNotice, toModelOutputOf, type ToolNotice } from './notice.js';

type AnyTool = Tool<unknown, unknown>;
type CallOptions = Parameters<NonNullable<AnyTool['execute']>>[1];
type OnProgress = (output: unknown) => void;

/** One tool of the AI SDK behind its guard. */
export class GuardedTool {
  readonly #name: string;
  readonly #tool: AnyTool;
  readonly #schema: Schema<unknown>;
  readonly #gate: ToolGate<undefined>;
  readonly #turn: string | number | undefined;
  /** For a tool caller, what became of the calls in its step that the guard stopped. */
  readonly #refusals: readonly string[];

  constructor(
    name: string,
    tool: AnyTool,
    gate: ToolGate<undefined>,
    { turn, refusals }: { turn: string | number | undefined; refusals: readonly string[] },
  ) {
    this.#name = name;
    this.#tool = tool;
    this.#schema = asSchema(tool.inputSchema);
    this.#gate = gate;
    this.#turn = turn;
    this.#refusals = refusals;
  }

  get original(): AnyTool {
    return this.#tool;
  }

  /** What the SDK gets in the tool's place. */
  wrapped(): AnyTool {
    const tool = this.#tool;
    // The SDK must know at once whether a call streams, long before the tool may be called to find out.
    const streams = types.isGeneratorFunction(tool.execute);
    return copyWith(tool, {
      execute: (input: unknown, options: CallOptions) =>
        streams ? this.#stream(input, options) : this.#run(input, options),
      needsApproval: this.#needsApproval,
      toModelOutput: toModelOutputOf(tool),
      outputSchema: tool.outputSchema && orNotice(tool.outputSchema),
    });
  }

  /**
   * What a guarded tool caller gets in the tool's place. Its calls cannot suspend, and need no key, since the caller
   * itself runs once. One that does not run throws, or the caller's code would go on as if it had.
   */
  nested(wrapped: AnyTool, refusals: string[]): AnyTool {
    return copyWith(wrapped, {
      needsApproval: wrapped.needsApproval === this.#needsApproval ? false : wrapped.needsApproval,
      execute: async (input: unknown, options: CallOptions) => {
        const call = { ...(await this.#describe(input, options)), key: null };
        const report = await this.#guard(call, input, options);
        if (report.hasValue) return outputOf(report);
        const { message, outcome } = report;
        // What a tool throws is the caller's to show or to hide.
        if (outcome?.status === 'failed') throw outcome.error;
        refusals.push(`${this.#name}: ${message}`);
        throw new Error(message);
      },
    });
  }

  /** Version 6 asks again on a resume, and takes a no for a forged approval. */
  readonly #needsApproval = async (input: unknown, options: CallOptions) =>
    isResumed(options.messages, options.toolCallId) ||
    (this.#gate.suspends && (await this.pendingPrompt(input, options)) !== undefined);

  async pendingPrompt(input: unknown, options: CallOptions): Promise<string | undefined> {
    return this.#gate.pendingPrompt(await this.#callOf(input, options));
  }

  async #describe(input: unknown, options: CallOptions) {
    const { needsApproval: own = false, type } = this.#tool;
    return {
      tool: this.#name,
      callId: options.toolCallId,
      input: jsonFormOf(input),
      steps: type === 'provider' ? ('providerTool' as const) : undefined,
      schema: await this.#schema.jsonSchema,
      context: undefined,
      needsApproval: () => (typeof own === 'function' ? own(input, options) : own),
      asStored: () => this.#asStored(input),
    };
  }

  /** The stored input is the parsed one. Parsing it again brings back a `Date`, but repeats a transform. */
  async #asStored(input: unknown): Promise<true | undefined> {
    const stored = jsonFormOf(input);
    try {
      await parseEdit(stored, this.#schema);
      return undefined;
    } catch {
      if (isPlainJson(input)) return true;
      throw cannotDefer(
        `tools.${this.#name}`,
        'Its schema makes input that is not JSON, and cannot make it again from the JSON form.',
      );
    }
  }

  async #callOf(input: unknown, options: CallOptions) {
    const { toolCallId: callId, messages } = options;
    const call = await this.#describe(input, options);
    if (!isResumed(messages, callId)) {
      const place = placeOf(messages, callId, this.#turn);
      return { ...call, key: place.key, meta: this.#gate.suspends ? place : undefined };
    }
    const place = placeOf(before(messages, callId), callId, this.#turn);
    // What cannot be read here is refused by the guard, which then says why.
    const stored = await this.#gate
      .sessionIn(undefined)
      .metaOfCalls(call.tool, call.input)
      .catch((error: unknown) => (isRefusal(error) ? [] : Promise.reject(error)));
    // A resume whose prompt is not found comes from an altered history, and may have run under another key.
    return { ...call, key: resumedKey(place, stored), needsApproval: () => true };
  }

  async #run(input: unknown, options: CallOptions, onProgress?: OnProgress): Promise<unknown> {
    const call = await this.#callOf(input, options).catch((fault: unknown) => {
      throw this.#gate.warn(undefined, fault);
    });
    const withdrawal = new AbortController();
    if (this.#gate.suspends && !isResumed(options.messages, options.toolCallId)) {
      // A call that needs a human gets this far only if the SDK never asked whether it does.
      if (await this.#gate.pendingPrompt(call, withdrawal.signal)) {
        this.#gate.warn(undefined, cannotSuspend(this.#name));
        withdrawal.abort();
      }
    }
    return outputOf(await this.#guard(call, input, options, onProgress, withdrawal.signal));
  }

  #guard(
    call: ToolCall<undefined>,
    input: unknown,
    options: CallOptions,
    onProgress?: OnProgress,
    withdrawal?: AbortSignal,
  ) {
    return this.#gate.run(
      call,
      [this.#gate.runSignal(options.abortSignal), withdrawal],
      async (approved, { signal }) => {
        const parsed = isDeepStrictEqual(approved, call.input)
          ? input
          : await parseEdit(approved, this.#schema);
        try {
          return await lastOf(this.#tool.execute?.(parsed, { ...options, abortSignal: signal }), onProgress);
        } catch (cause) {
          if (this.#refusals.length === 0) throw cause;
          // Code mode says only that a tool failed, and the model would try again.
          throw new Error([toError(cause).message, ...this.#refusals].join('\n'), { cause });
        }
      },
    );
  }

  /** The SDK takes the last value for the result, so a replay or a notice comes as one more. */
  async *#stream(input: unknown, options: CallOptions): AsyncGenerator {
    const progress = new EventEmitter();
    const outputs: AsyncIterable<unknown[]> = on(progress, 'output', { close: ['end'] });
    const result = this.#run(input, options, (output) => progress.emit('output', output));
    const end = () => progress.emit('end');
    result.then(end, end);

    let last: unknown;
    for await ([last] of outputs) yield last;
    const final = await result;
    if (final !== last) yield final;
  }
}

function outputOf(report: CallReport<unknown>): unknown {
  if (report.hasValue) {
    const { value: output, message, editedInput } = report;
    return message === undefined
      ? output
      : ({ handraise: 'succeeded', message, output, editedInput } satisfies ToolNotice);
  }
  // The SDK tells the model of a throw as it is, and callers look for it in `tool-error` parts.
  const { status, message, outcome, promptId } = report;
  if (outcome?.status === 'failed' && outcome.editedInput === undefined) throw outcome.error;
  return { handraise: status, ...(promptId && { promptId }), message } satisfies ToolNotice;
}

const cannotSuspend = (name: string) =>
  new HandraiseError(
    'invalid_argument',
    `A call of "${name}" needed a human and could not suspend its run, so it was cancelled. The option toolApproval ` +
      `takes the place of the guard's needsApproval. Give it as an object that leaves "${name}" out, or use mode: 'wait'.`,
  );

/** A stream is read to its end inside the guard, since that is when its effects happen. */
export async function lastOf(result: unknown, onProgress?: OnProgress): Promise<unknown> {
  if (!isAsyncIterable(result)) return result;
  let last: unknown;
  for await (last of result) onProgress?.(last);
  return last;
}

function isAsyncIterable(value: unknown): value is AsyncIterable<unknown> {
  return typeof value === 'object' && value !== null && Symbol.asyncIterator in value;
}

/**
 * Refinements are not in the JSON Schema that checked the edit. And the human edited parsed input: a transform
 * that turns euros into cents must not do so a second time.
 */
export async function parseEdit(edit: unknown, schema: Schema<unknown>): Promise<unknown> {
  const parsed = (await schema.validate?.(edit)) ?? { success: true, value: edit };
  if (!parsed.success) throw new UnfitEdit(parsed.error.message);
  if (!isDeepStrictEqual(jsonFormOf(parsed.value), edit))
    throw new UnfitEdit("the tool's schema would change it into something that nobody approved.");
  return parsed.value;
}
