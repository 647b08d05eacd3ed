import { asSchema, type Tool, type ToolResultPart, type ToolSet } from 'ai';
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
import { guardedToolOf } from './guard-tools.js';
import { lastOf, parseEdit } from './guarded-tool.js';

export interface RunDeferredOptions extends DeferredOptions<ToolSet> {
  /** Gives the tool its `context`, or in version 6 its `experimental_context`. */
  context?: (call: DeferredCall) => unknown;
}

const runOptions = deferredOptions.extend({ context: functionArgument.optional() });

/**
 * Runs each call that `guardTools` has deferred, once it is approved, and tells `onResult` how every one ends.
 * Start it in each instance of your app.
 *
 * @example
 * runDeferred(hr, { name: 'support', tools: { refund }, onResult: ({ session, message }) => console.log(session, message) });
 */
export function runDeferred(hr: Handraise, options: RunDeferredOptions): Consumer {
  parseArgument(runOptions, options, 'options');
  return consumeDeferred(hr, 'ai-sdk', options, async (tools, call) => {
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- each tool has an input type of its own, which its schema checks below
    const given = tools[call.tool] as Tool<unknown, unknown> | undefined;
    const tool = guardedToolOf(given)?.original ?? given;
    if (!tool?.execute) return undefined;
    const toolCallId = call.callId ?? call.promptId;
    const context = await options.context?.(call);
    return {
      reading: {},
      async run(stored, { signal: abortSignal, asStored }) {
        const input = asStored ? stored : await parseEdit(stored, asSchema(tool.inputSchema));
        const callOptions = { toolCallId, messages: [], abortSignal, context, experimental_context: context };
        return storedFormOf(await lastOf(tool.execute?.(input, callOptions)));
      },
      async read(output) {
        // It may be there to keep a part of the output from the model.
        const forModel = await tool.toModelOutput?.({ toolCallId, input: call.input, output });
        return { output, text: forModel ? wordsOf(forModel) : textOf(output) };
      },
    };
  });
}

function wordsOf(output: ToolResultPart['output']): string {
  if (output.type === 'execution-denied') return output.reason ?? '';
  if (output.type !== 'content') return textOf(output.value);
  return output.value.map((part) => (part.type === 'text' ? part.text : `[${part.type}]`)).join('\n');
}
