import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { ToolMessage } from '@langchain/core/messages';
import { ensureConfig } from '@langchain/core/runnables';
import {
  isStructuredTool,
  ToolInputParsingException,
  type StructuredToolInterface,
  type ToolRunnableConfig,
} from '@langchain/core/tools';
import { toJsonSchema } from '@langchain/core/utils/json_schema';
import { interopParse, interopSafeParseAsync, isInteropZodSchema } from '@langchain/core/utils/types';
import {
  GraphInterrupt,
  isGraphBubbleUp,
  isGraphInterrupt,
  type LangGraphRunnableConfig,
} from '@langchain/langgraph';
import * as z from 'zod';
import { HandraiseError } from '../../index.js';
import { checkOptions, sharedOptions, type SharedOptions } from '../tools/options.js';
import {
  cannotDefer,
  cannotGuard,
  copyWith,
  holdsCode,
  ToolGate,
  UnfitEdit,
  type ToolCall,
} from '../tools/tool-gate.js';
import { placeInGraph } from './graph-place.js';
import { packOutput, unpackOutput, withNote } from './tool-output.js';

export type GuardToolsOptions = SharedOptions<LangGraphRunnableConfig>;

/** The value of the interrupt with which a guarded call suspends its graph. */
export interface PromptInterrupt {
  type: 'handraise';
  promptId: string;
  tool: string;
  callId: string | undefined;
}

type Gate = ToolGate<LangGraphRunnableConfig>;
type Call = ToolCall<LangGraphRunnableConfig>;

const modelCall = z.object({ type: z.literal('tool_call'), id: z.string().optional(), args: z.unknown() });

/**
 * Puts each tool behind `session.guard`, so that it runs at most once, and only if a rule or a human allows.
 * A suspended graph goes on with `invoke(null, config)`. It throws at a tool that it cannot guard, and a
 * provider's own tools come back as they are.
 *
 * @example
 * const tools = guardTools([refund], { session: hr.session(threadId) });
 * const agent = createAgent({ model, tools, checkpointer });
 */
export function guardTools<const Tools extends readonly object[]>(
  tools: Tools,
  options: GuardToolsOptions,
): { -readonly [N in keyof Tools]: Tools[N] };
export function guardTools(tools: readonly object[], options: GuardToolsOptions): readonly object[] {
  checkOptions(sharedOptions, options);
  const gate = new ToolGate('langgraph', options);
  return tools.map((tool, index) => {
    if (isDescription(tool)) return tool;
    if (!isTool(tool))
      throw cannotGuard(`tools[${index}]`, 'Make it with tool(), and spread any list or toolkit.');
    if (gate.defers && headlessTool.safeParse(tool).success)
      throw cannotDefer(`tools[${index}]`, 'A client runs it.');
    const invoke = (input: unknown, config?: ToolRunnableConfig) =>
      invokeGuarded(tool, gate, input, ensureConfig(config));
    originals.set(invoke, tool);
    return copyWith(tool, { invoke, call: invoke });
  });
}

/** By the guard's `invoke`. */
const originals = new WeakMap<object, StructuredToolInterface>();

/** @internal */
export const unguarded = (tool: StructuredToolInterface) =>
  originals.get(Reflect.get(tool, 'invoke')) ?? tool;

/** What only a model reads: the provider or the caller runs it. */
const isDescription = (tool: object) =>
  z.record(z.string(), z.unknown()).safeParse(tool).success && !holdsCode(tool);

/** LangChain's tool with no function, which interrupts the graph so that a client runs it. */
const headlessTool = z.object({ metadata: z.object({ headlessTool: z.literal(true) }) });

/** Every runnable passes LangChain's own test, but only a tool has `call`. @internal */
export const isTool = (tool: object): tool is StructuredToolInterface =>
  isStructuredTool(tool) && 'call' in tool;

async function invokeGuarded(
  tool: StructuredToolInterface,
  gate: Gate,
  given: unknown,
  config: ToolRunnableConfig,
) {
  const { id: callId, args: input } = modelCall.safeParse(given).data ?? {
    id: config.toolCall?.id,
    args: given,
  };
  const { parsed, problem } = await parseInput(input, tool);
  if (problem) throw new ToolInputParsingException(problem, JSON.stringify(input));

  const place = placeInGraph(config, [tool.name, callId, input]);
  if (gate.suspends && !place?.canResume) {
    const message = `"${tool.name}" can suspend only in a graph with a checkpointer and a thread_id.`;
    throw gate.warn(config, new HandraiseError('invalid_argument', message));
  }
  const request = {
    tool: tool.name,
    callId,
    input,
    parse: parserOf(tool, input, parsed),
    schema: jsonSchemaOf(tool),
    context: config,
  };
  const invoke = (args: unknown, signal: AbortSignal | undefined): Promise<unknown> =>
    tool.invoke(callId === undefined ? args : { type: 'tool_call', id: callId, name: tool.name, args }, {
      ...config,
      configurable: { ...config.configurable, ...place?.inside() },
      signal,
    });

  // A tool that calls `interrupt` itself starts over when the graph resumes, and each start is a call of its own.
  for (let start = 0; ; start++) {
    const key = place ? [...place.key, callId ?? '', start] : null;
    if (key && gate.suspends && !config.signal?.aborted) {
      const promptId = await gate.pendingPrompt({ ...request, key, restarts: start });
      if (promptId) suspend({ type: 'handraise', promptId, tool: tool.name, callId });
    }
    const ending = await runOnce(tool, gate, { ...request, key, restarts: start }, invoke);
    if (ending) return ending.output;
  }
}

/**
 * `interrupt` would take the next of the node's resume values, whomever it was meant for. The store has ours.
 * LangGraph reads a resume as a map only if every key is 32 hex digits, and otherwise hands all of it to each node.
 */
function suspend(value: PromptInterrupt): never {
  throw new GraphInterrupt([{ id: hash('sha256', value.promptId).slice(0, 32), value }]);
}

/** Gives nothing if the tool interrupted this call in an earlier pass. */
async function runOnce(
  tool: StructuredToolInterface,
  gate: Gate,
  call: Call,
  invoke: (args: unknown, signal: AbortSignal | undefined) => Promise<unknown>,
) {
  const { callId, context: config } = call;
  // A client runs it between two passes, so the guard covers only the approval, and each pass replays that.
  const isHeadless = headlessTool.safeParse(tool).success;
  let fresh: { output: unknown } | undefined;
  const report = await gate.run(call, [gate.runSignal(config.signal)], async (args, { signal }) => {
    const { problem } = await parseInput(args, tool);
    if (problem) throw new UnfitEdit(problem);
    if (isHeadless) return undefined;
    fresh = { output: await invoke(args, signal) };
    return packOutput(fresh.output, callId);
  });

  if (report.hasValue) {
    if (isHeadless) fresh = { output: await invoke(report.editedInput ?? call.input, config.signal) };
    const output = fresh ? fresh.output : await unpackOutput(report.value, callId);
    return { output: report.message ? withNote(report.message, output, callId) : output };
  }
  const { outcome, message: content } = report;
  if (outcome?.status === 'failed') {
    if (!outcome.replayed && isGraphBubbleUp(outcome.error)) throw outcome.error;
    if (isGraphInterrupt(outcome.error)) return undefined;
  }
  // Never a throw, to which LangChain adds "Please fix your mistakes", or which ends a run that has middleware.
  const status = report.status === 'succeeded' || report.status === 'pending' ? 'success' : 'error';
  const artifact = report.promptId && { handraise: report.status, promptId: report.promptId };
  return {
    output:
      callId === undefined
        ? content
        : new ToolMessage({ tool_call_id: callId, name: tool.name, status, content, artifact }),
  };
}

/** So that nobody is asked about input that the tool would refuse. A tool that takes bare text parses it itself. @internal */
export async function parseInput(input: unknown, { schema }: StructuredToolInterface) {
  if (typeof input === 'string' || !isInteropZodSchema(schema)) return { parsed: input };
  const result = await interopSafeParseAsync<unknown>(schema, input);
  return result.success
    ? { parsed: result.data }
    : { problem: `The input does not match the tool's schema: ${JSON.stringify(result.error.issues)}` };
}

/** The rules cannot wait for a schema that parses asynchronously, so the model's input is parsed beforehand. @internal */
export function parserOf({ schema }: StructuredToolInterface, requested: unknown, parsed: unknown) {
  if (typeof parsed !== 'object' || !isInteropZodSchema(schema)) return undefined;
  return (input: unknown) =>
    isDeepStrictEqual(input, requested) ? parsed : interopParse<unknown>(schema, input);
}

/** A schema with a `Date` in it has no JSON form. The tool's own schema still checks an edit. */
function jsonSchemaOf({ schema }: StructuredToolInterface): object | undefined {
  try {
    return toJsonSchema(schema);
  } catch {
    return undefined;
  }
}
