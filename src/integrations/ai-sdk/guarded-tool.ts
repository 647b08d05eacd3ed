import { EventEmitter, on } from 'node:events';
import { isDeepStrictEqual, types } from 'node:util';
import { asSchema, type Schema, type Tool } from 'ai';
import { copyWith, UnfitEdit, type ToolGate } from '../tools/tool-gate.js';
import { before, isResumed, keyOf } from './history.js';
import { orNotice, toModelOutputOf, type ToolNotice } from './notice.js';

type AnyTool = Tool<unknown, unknown>;
type CallOptions = Parameters<NonNullable<AnyTool['execute']>>[1];

/** One tool of the AI SDK behind its guard. */
export class GuardedTool {
  readonly #name: string;
  readonly #tool: AnyTool;
  readonly #schema: Schema<unknown>;
  readonly #gate: ToolGate<undefined>;
  readonly #turn: string | number | undefined;

  constructor(name: string, tool: AnyTool, gate: ToolGate<undefined>, turn: string | number | undefined) {
    this.#name = name;
    this.#tool = tool;
    this.#schema = asSchema(tool.inputSchema);
    this.#gate = gate;
    this.#turn = turn;
  }

  /** What the SDK gets in the tool's place. */
  wrapped(): AnyTool {
    const tool = this.#tool;
    // The SDK must know at once whether a call streams, long before the tool may be called to find out.
    const streams = types.isGeneratorFunction(tool.execute);
    return copyWith(tool, {
      execute: (input: unknown, options: CallOptions) =>
        streams ? this.#stream(input, options) : this.#run(input, options),
      // Version 6 asks again on a resume, and takes a no for a forged approval.
      needsApproval: async (input: unknown, options: CallOptions) =>
        isResumed(options.messages, options.toolCallId) ||
        (this.#gate.suspends && this.isPending(input, options)),
      toModelOutput: toModelOutputOf(tool),
      outputSchema: tool.outputSchema && orNotice(tool.outputSchema),
    });
  }

  async isPending(input: unknown, options: CallOptions): Promise<boolean> {
    return (await this.#gate.pendingPrompt(await this.#callOf(input, options))) !== undefined;
  }

  async #callOf(input: unknown, options: CallOptions) {
    const { toolCallId: callId, messages } = options;
    const { needsApproval: own = false } = this.#tool;
    const resumed = isResumed(messages, callId);
    return {
      tool: this.#name,
      callId,
      key: keyOf(resumed ? before(messages, callId) : messages, callId, this.#turn),
      input: shownInput(input),
      schema: await this.#schema.jsonSchema,
      context: undefined,
      // A resume whose prompt is not found comes from an altered history, and may have run under another key.
      needsApproval: () => resumed || (typeof own === 'function' ? own(input, options) : own),
    };
  }

  async #run(input: unknown, options: CallOptions, onProgress?: (output: unknown) => void): Promise<unknown> {
    const call = await this.#callOf(input, options);
    const report = await this.#gate.run(call, [options.abortSignal], async (approved, { signal }) => {
      const parsed = isDeepStrictEqual(approved, call.input)
        ? input
        : await parseEdit(approved, this.#schema);
      return lastOf(this.#tool.execute?.(parsed, { ...options, abortSignal: signal }), onProgress);
    });

    if (report.hasValue) {
      const { value: output, message, editedInput } = report;
      return message === undefined
        ? output
        : ({ handraise: 'succeeded', message, output, editedInput } satisfies ToolNotice);
    }
    // The SDK tells the model of a throw as it is, and callers look for it in `tool-error` parts.
    const { status, message, outcome } = report;
    if (outcome?.status === 'failed' && outcome.editedInput === undefined) throw outcome.error;
    return { handraise: status, message } satisfies ToolNotice;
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

/** A stream is read to its end inside the guard, since that is when its effects happen. */
async function lastOf(result: unknown, onProgress?: (output: unknown) => void): Promise<unknown> {
  if (!isAsyncIterable(result)) return result;
  let last: unknown;
  for await (last of result) onProgress?.(last);
  return last;
}

function isAsyncIterable(value: unknown): value is AsyncIterable<unknown> {
  return typeof value === 'object' && value !== null && Symbol.asyncIterator in value;
}

/**
 * The SDK hands over input that a schema has parsed, which may hold a `Date` or an `undefined`. This is its
 * JSON form. What has none, such as a `Map`, stays as it is, for the guard to refuse by its path.
 */
function shownInput(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Date || value instanceof URL) return value.toJSON();
  if (Array.isArray(value)) return value.map(shownInput);
  if (Object.getPrototypeOf(value) !== Object.prototype) return value;
  const fields = Object.entries(value).filter(([, field]) => field !== undefined);
  return Object.fromEntries(fields.map(([name, field]) => [name, shownInput(field)]));
}

/**
 * Refinements are not in the JSON Schema that checked the edit. And the human edited parsed input: a transform
 * that turns euros into cents must not do so a second time.
 */
async function parseEdit(edit: unknown, schema: Schema<unknown>): Promise<unknown> {
  const parsed = (await schema.validate?.(edit)) ?? { success: true, value: edit };
  if (!parsed.success) throw new UnfitEdit(parsed.error.message);
  if (!isDeepStrictEqual(shownInput(parsed.value), edit))
    throw new UnfitEdit("the tool's schema would change it into something that nobody approved.");
  return parsed.value;
}
