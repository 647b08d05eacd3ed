import type { FlexibleSchema, InferToolOutput, Tool, ToolSet } from 'ai';
import type { Session } from '../../index.js';
import {
  checkOptions,
  sessionOption,
  sharedOptions,
  turnOption,
  type SharedOptions,
} from '../tools/options.js';
import { ToolGate } from '../tools/tool-gate.js';
import { GuardedTool } from './guarded-tool.js';
import type { ToolNotice } from './notice.js';

export interface GuardToolsOptions extends SharedOptions<undefined> {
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

/** By `execute`, which survives a spread of the tool, and is gone if the guard is. */
const guardedTools = new WeakMap<object, GuardedTool>();

/** @internal */
export const guardedToolOf = (tool: ToolSet[string] | undefined) =>
  tool?.execute && guardedTools.get(tool.execute);

/**
 * Puts each tool behind `session.guard`, so that it runs at most once, and only if a rule or a human allows.
 * A tool without `execute` is run by a client or the provider, and comes back as it is.
 *
 * @example
 * const tools = guardTools({ refund }, { session: hr.session(chatId) });
 * const { text } = await generateText({ model, tools, messages });
 */
export function guardTools<Tools extends ToolSet>(
  tools: Tools,
  options: GuardToolsOptions,
): GuardedTools<Tools>;
export function guardTools(
  tools: Record<string, Tool<unknown, unknown>>,
  options: GuardToolsOptions,
): unknown {
  checkOptions(guardOptions, options);
  const gate = new ToolGate(options);
  return Object.fromEntries(
    Object.entries(tools).map(([name, tool]) => {
      if (!tool.execute) return [name, tool];
      const guarded = new GuardedTool(name, tool, gate, options.turn);
      const wrapped = guarded.wrapped();
      if (wrapped.execute) guardedTools.set(wrapped.execute, guarded);
      return [name, wrapped];
    }),
  );
}
