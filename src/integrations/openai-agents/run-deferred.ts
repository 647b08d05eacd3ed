import type { FunctionTool, Tool } from '@openai/agents';
import type { Consumer, Handraise } from '../../index.js';
import { functionArgument, parseArgument } from '../../internal.js';
import {
  consumeDeferred,
  deferredOptions,
  storedFormOf,
  textOf,
  type DeferredCall,
  type DeferredOptions,
} from '../tools/deferred-calls.js';
import { copyWith } from '../tools/tool-gate.js';
import { invokeApproved, richPartsOf, unguarded } from './function-tool.js';
import { ProgramSdk } from './program-sdk.js';

export interface RunDeferredOptions<Context = unknown> extends DeferredOptions<readonly Tool<Context>[]> {
  /** Gives what the tool finds as `runContext.context`. */
  context?: (call: DeferredCall) => Context | PromiseLike<Context>;
}

const runOptions = deferredOptions.extend({ context: functionArgument.optional() });

/**
 * Runs each call that `guardTools` has deferred, once it is approved, and tells `onResult` how every one ends.
 * Start it in each instance of your app.
 *
 * @example
 * runDeferred(hr, { name: 'support', tools: [refund], onResult: ({ session, message }) => console.log(session, message) });
 */
export function runDeferred<Context = unknown>(hr: Handraise, options: RunDeferredOptions<Context>): Consumer;
export function runDeferred(hr: Handraise, options: RunDeferredOptions): Consumer {
  parseArgument(runOptions, options, 'options');
  const sdk = new ProgramSdk();
  return consumeDeferred(hr, 'openai-agents', options, async (tools, call) => {
    const given = tools
      .filter((each) => each.type === 'function')
      .find((each) => sdk.nameOf(each) === call.tool);
    if (!given) return undefined;
    const tool = unguarded(given);
    const context = new sdk.exports.RunContext(await options.context?.(call));
    return {
      reading: { bareName: tool.name, parse: await sdk.parserOf(tool, context) },
      async run(input, { signal, cutShort }) {
        const callId = call.callId ?? call.promptId;
        const toolCall = {
          type: 'function_call',
          callId,
          name: tool.name,
          arguments: JSON.stringify(input),
        } as const;
        const invoke: FunctionTool['invoke'] = (_context, _json, details) =>
          invokeApproved(tool, context, input, details, cutShort);
        // Called directly, the tool would keep its own time, and give the words of a timeout as a success.
        const untimed = copyWith(tool, { invoke, timeoutMs: undefined });
        const details = { toolCall, signal };
        return storedFormOf(
          await sdk.exports.invokeFunctionTool({
            tool: untimed,
            runContext: context,
            input: toolCall.arguments,
            details,
          }),
        );
      },
      async read(output) {
        const parts = richPartsOf(output)?.map((part) =>
          part.type === 'text' ? part.text : `[${part.type}]`,
        );
        return { output, text: parts?.join('\n') ?? textOf(output) };
      },
    };
  });
}
