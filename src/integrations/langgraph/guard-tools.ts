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
import { interopSafeParseAsync, isInteropZodSchema } from '@langchain/core/utils/types';
import {
  GraphInterrupt,
  isGraphBubbleUp,
  isGraphInterrupt,
  type LangGraphRunnableConfig,
} from '@langchain/langgraph';
import * as z from 'zod';
import { HandraiseError } from '../../index.js';
import { checkOptions, sharedOptions, type SharedOptions } from '../tools/options.js';
import { copyWith, ToolGate, UnfitEdit, type ToolCall } from '../tools/tool-gate.js';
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
 * A suspended graph goes on with `invoke(null, config)`. A provider's own tools come back as they are.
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
  const gate = new ToolGate(options);
  return tools.map((tool, index) => {
    if (!('invoke' in tool)) return tool;
    if (!isTool(tool))
      throw new HandraiseError('invalid_argument', `tools[${index}] cannot be guarded. Make it with tool().`);
    const invoke = (input: unknown, config?: ToolRunnableConfig) =>
      invokeGuarded(tool, gate, input, ensureConfig(config));
    return copyWith(tool, { invoke, call: invoke });
  });
}

/** Every runnable passes LangChain's own test, but only a tool has `call`. */
const isTool = (tool: object): tool is StructuredToolInterface => isStructuredTool(tool) && 'call' in tool;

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
  const problem = await problemWith(input, tool);
  if (problem) throw new ToolInputParsingException(problem, JSON.stringify(input));

  const place = placeInGraph(config, [tool.name, callId, input]);
  if (gate.suspends && !place?.canResume) {
    throw new HandraiseError(
      'invalid_argument',
      `"${tool.name}" can suspend only in a graph with a checkpointer and a thread_id.`,
    );
  }
  const request = { tool: tool.name, callId, input, schema: toJsonSchema(tool.schema), context: config };

  // A tool that calls `interrupt` itself starts over when the graph resumes, and each start is a call of its own.
  for (let start = 0; ; start++) {
    const key = place ? [...place.key, callId ?? '', start] : null;
    if (key && gate.suspends && !config.signal?.aborted) {
      const promptId = await gate.pendingPrompt({ ...request, key });
      if (promptId) suspend({ type: 'handraise', promptId, tool: tool.name, callId });
    }
    const ending = await runOnce(tool, gate, { ...request, key }, config);
    if (ending) return ending.output;
  }
}

/** `interrupt` would take the next of the node's resume values, whomever it was meant for. The store has ours. */
function suspend(value: PromptInterrupt): never {
  throw new GraphInterrupt([{ id: value.promptId, value }]);
}

/** Gives nothing if the tool interrupted this call in an earlier pass. */
async function runOnce(tool: StructuredToolInterface, gate: Gate, call: Call, config: ToolRunnableConfig) {
  const { callId } = call;
  let fresh: { output: unknown } | undefined;
  const report = await gate.run(call, [config.signal], async (args, { signal }) => {
    const problem = await problemWith(args, tool);
    if (problem) throw new UnfitEdit(problem);
    const input = callId === undefined ? args : { type: 'tool_call', id: callId, name: tool.name, args };
    fresh = { output: await tool.invoke(input, { ...config, signal }) };
    return packOutput(fresh.output);
  });

  if (report.hasValue) {
    const output = fresh ? fresh.output : await unpackOutput(report.value);
    return { output: report.message ? withNote(report.message, output, callId) : output };
  }
  const { outcome, message: content } = report;
  if (outcome?.status === 'failed') {
    if (!outcome.replayed && isGraphBubbleUp(outcome.error)) throw outcome.error;
    if (isGraphInterrupt(outcome.error)) return undefined;
  }
  // Never a throw, to which LangChain adds "Please fix your mistakes", or which ends a run that has middleware.
  const status = report.status === 'succeeded' ? 'success' : 'error';
  return {
    output:
      callId === undefined
        ? content
        : new ToolMessage({ tool_call_id: callId, name: tool.name, status, content }),
  };
}

/** So that nobody is asked about input that the tool would refuse. A tool that takes bare text parses it itself. */
async function problemWith(input: unknown, { schema }: StructuredToolInterface): Promise<string | undefined> {
  if (typeof input === 'string' || !isInteropZodSchema(schema)) return undefined;
  const parsed = await interopSafeParseAsync(schema, input);
  return parsed.success
    ? undefined
    : `The input does not match the tool's schema: ${JSON.stringify(parsed.error.issues)}`;
}

const taskConfig = z.object({
  configurable: z.object({
    // It is new in each step, and the same when the step is resumed or retried.
    checkpoint_ns: z.string(),
    thread_id: z.unknown().optional(),
    // What `interrupt` itself looks for.
    __pregel_checkpointer: z.unknown().optional(),
  }),
  // A new object each time that the node starts.
  executionInfo: z.instanceof(Object).optional(),
});

const callsByStart = new WeakMap<object, unknown[]>();

/**
 * Places a call in its graph: the task, and how many equal calls its node has made since it started. So a
 * loop in a node makes new calls, and a node that starts over makes the same ones. Outside a graph, gives nothing.
 */
function placeInGraph(config: unknown, call: unknown) {
  const task = taskConfig.safeParse(config).data;
  if (!task) return undefined;
  const { configurable, executionInfo: start = {} } = task;
  const earlier = callsByStart.get(start) ?? [];
  callsByStart.set(start, [...earlier, call]);
  return {
    key: [configurable.checkpoint_ns, earlier.filter((each) => isDeepStrictEqual(each, call)).length],
    canResume: configurable.thread_id !== undefined && Boolean(configurable.__pregel_checkpointer),
  };
}
