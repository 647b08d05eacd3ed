import type { FlexibleSchema, InferToolInput, InferToolOutput, Tool, ToolSet } from 'ai';
import * as z from 'zod';
import type { Session } from '../../index.js';
import type { ModelCall } from '../tools/call-request.js';
import {
  checkOptions,
  sessionOption,
  sharedOptions,
  turnOption,
  type SharedOptions,
} from '../tools/options.js';
import { cannotDefer, cannotGuard, copyWith, ToolGate } from '../tools/tool-gate.js';
import { GuardedTool } from './guarded-tool.js';
import type { ToolNotice } from './notice.js';

/** A call of one of the tools, whose name tells the type of its input. A `Date` in that comes as text. */
type CallOf<Tools extends ToolSet> = {
  [Name in keyof Tools & string]: ModelCall<undefined> & { tool: Name; input: InferToolInput<Tools[Name]> };
}[keyof Tools & string];

export interface GuardToolsOptions<Tools extends ToolSet = ToolSet> extends SharedOptions<
  undefined,
  CallOf<Tools>
> {
  session: Session;
  /** Names the user's turn. Give it if you leave out or rewrite earlier turns, which name it by default. */
  turn?: string | number;
}

/** The same tools, whose output may also be a notice. */
export type GuardedTools<Tools extends ToolSet> = {
  [Name in keyof Tools]: WithOutput<Tools[Name], OrNotice<InferToolOutput<Tools[Name]>>>;
};

type OrNotice<Output> = [Output] extends [never] ? never : Output | ToolNotice<Output>;

/** Field by field, because `Tool` has other type parameters in each version of the SDK. */
type WithOutput<T, Output> = [Output] extends [never]
  ? T
  : { [Field in keyof T]: FieldWithOutput<Field, T[Field], Output> };

type FieldWithOutput<Field, Value, Output> = Value extends undefined
  ? Value
  : Field extends 'outputSchema'
    ? FlexibleSchema<Output>
    : [Field, Value] extends ['execute', (...args: infer Args) => unknown]
      ? (...args: Args) => AsyncIterable<Output> | PromiseLike<Output> | Output
      : [Field, Value] extends ['toModelOutput', (result: infer Result) => infer ModelOutput]
        ? (result: Omit<Result, 'output'> & { output: Output }) => ModelOutput
        : Value;

const guardOptions = sharedOptions.extend({ session: sessionOption, turn: turnOption.optional() });

type AnyTool = Tool<unknown, unknown>;
type AnyTools = Record<string, AnyTool>;

/** Version 7 has these. */
interface LocalCaller {
  bind(tools: AnyTools): AnyTool;
}

/** Another kind might be run by something other than its `execute`. */
const knownKind = z.object({
  type: z.enum(['function', 'dynamic', 'provider']).optional(),
  experimental_toolCaller: z.object({ type: z.enum(['local', 'provider']) }).optional(),
});

/** Marks version 7's `toolSearch()`. The SDK answers it itself, with the names of tools that have their own guards. */
const TOOL_SEARCH = Symbol.for('vercel.ai.toolSearch');

/** By `execute`, which survives a spread of the tool, and is gone if the guard is. */
const guardedTools = new WeakMap<object, GuardedTool>();

/** @internal */
export const guardedToolOf = (tool: ToolSet[string] | undefined) =>
  tool?.execute && guardedTools.get(tool.execute);

/**
 * Puts each tool behind `session.guard`, so that it runs at most once, and only if a rule or a human allows.
 * It throws at one that it cannot guard. One that a client, the provider or the SDK itself runs comes back as it is.
 *
 * @example
 * const tools = guardTools({ refund }, { session: hr.session(chatId) });
 * const { text } = await generateText({ model, tools, messages });
 */
export function guardTools<Tools extends ToolSet>(
  tools: Tools,
  options: GuardToolsOptions<NoInfer<Tools>>,
): GuardedTools<Tools>;
export function guardTools(tools: AnyTools, options: GuardToolsOptions): unknown {
  checkOptions(guardOptions, options);
  const gate = new ToolGate('ai-sdk', options);

  function guardTool(name: string, tool: AnyTool, refusals: readonly string[] = []): AnyTool {
    if (!knownKind.safeParse(tool).success)
      throw cannotGuard(`tools.${name}`, 'It is no kind of tool that handraise knows. Make it with tool().');
    if (!tool.execute || TOOL_SEARCH in tool) return tool;
    if (gate.defers && tool.type === 'provider')
      throw cannotDefer(`tools.${name}`, 'Its provider expects the result in answer to the call.');
    const guarded = new GuardedTool(name, tool, gate, { turn: options.turn, refusals });
    const wrapped = guarded.wrapped();
    if (wrapped.execute) guardedTools.set(wrapped.execute, guarded);
    return wrapped;
  }

  /** In each step the SDK replaces a tool caller, such as code mode, with what its `bind` returns. */
  function guardCaller(name: string, tool: AnyTool, caller: LocalCaller): AnyTool {
    if (gate.defers) throw cannotDefer(`tools.${name}`, 'A tool caller has its tools only within a run.');
    if (gate.suspends) {
      throw cannotGuard(
        `tools.${name}`,
        "The SDK would resume this tool caller without its tools. Give it a guardTools of its own, with mode: 'wait'.",
      );
    }
    function bind(callable: AnyTools): AnyTool {
      const refusals: string[] = [];
      const nested = mapTools(callable, (_, each) => guardedToolOf(each)?.nested(each, refusals) ?? each);
      return guardTool(name, caller.bind(nested), refusals);
    }
    return copyWith(guardTool(name, tool), { experimental_toolCaller: copyWith(caller, { bind }) });
  }

  return mapTools(tools, (name, tool) =>
    isLocalCaller(tool) ? guardCaller(name, tool, tool.experimental_toolCaller) : guardTool(name, tool),
  );
}

const mapTools = (tools: AnyTools, change: (name: string, tool: AnyTool) => AnyTool): AnyTools =>
  Object.fromEntries(Object.entries(tools).map(([name, tool]) => [name, change(name, tool)]));

const localCaller = z.object({ experimental_toolCaller: z.object({ type: z.literal('local') }) });

const isLocalCaller = (tool: AnyTool): tool is AnyTool & { experimental_toolCaller: LocalCaller } =>
  localCaller.safeParse(tool).success;
