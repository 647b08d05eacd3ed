import { ToolMessage } from '@langchain/core/messages';
import type { RunnableConfig } from '@langchain/core/runnables';
import { isCommand } from '@langchain/langgraph';
import type { Consumer, Handraise } from '../../index.js';
import { functionArgument, parseArgument } from '../../internal.js';
import {
  consumeDeferred,
  deferredOptions,
  textOf,
  type DeferredCall,
  type DeferredOptions,
} from '../tools/deferred-calls.js';
import { UnfitEdit } from '../tools/tool-gate.js';
import { isTool, parseInput, parserOf, unguarded } from './guard-tools.js';
import { packOutput, unpackOutput } from './tool-output.js';

export interface RunDeferredOptions extends DeferredOptions<readonly object[]> {
  /** Gives the config with which the tool is invoked, such as its `configurable` or `context`. */
  config?: (call: DeferredCall) => ToolConfig | PromiseLike<ToolConfig>;
}

type ToolConfig = RunnableConfig & { context?: unknown };

const runOptions = deferredOptions.extend({ config: functionArgument.optional() });

/**
 * Runs each call that `guardTools` has deferred, once it is approved, and tells `onResult` how every one ends.
 * The tool runs outside the graph, and its `output` is the `ToolMessage` or the `Command` that it gave.
 * Start it in each instance of your app.
 *
 * @example
 * runDeferred(hr, { name: 'support', tools: [refund], onResult: ({ session, message }) => console.log(session, message) });
 */
export function runDeferred(hr: Handraise, options: RunDeferredOptions): Consumer {
  parseArgument(runOptions, options, 'options');
  return consumeDeferred(hr, 'langgraph', options, async (tools, call) => {
    const given = tools.filter(isTool).find(({ name }) => name === call.tool);
    if (!given) return undefined;
    const tool = unguarded(given);
    const config = await options.config?.(call);
    const { parsed, problem } = await parseInput(call.input, tool);
    return {
      reading: { parse: parserOf(tool, call.input, parsed) },
      async run(args, { signal }) {
        if (problem) throw new UnfitEdit(problem);
        const id = call.callId;
        const input = id === undefined ? args : { type: 'tool_call', id, name: tool.name, args };
        return packOutput(await tool.invoke(input, { ...config, signal }), id);
      },
      async read(value) {
        const output = await unpackOutput(value, call.callId);
        return { output, text: wordsOf(output) };
      },
    };
  });
}

/** A model reads neither a message's artifact nor the rest of a command's update. */
function wordsOf(output: unknown): string {
  if (ToolMessage.isInstance(output)) return output.text;
  if (!isCommand(output)) return textOf(output);
  const messages = Object.values(output.update ?? {}).flat(2);
  return messages.flatMap((each) => (ToolMessage.isInstance(each) ? each.text : [])).join('\n');
}
