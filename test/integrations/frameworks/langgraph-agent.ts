import { deserialize, serialize } from 'node:v8';
import { AIMessage } from '@langchain/core/messages';
import { fakeModel } from '@langchain/core/testing';
import { tool } from '@langchain/core/tools';
import { Command, MemorySaver } from '@langchain/langgraph';
import { createAgent as createLangChainAgent } from 'langchain';
import { guardTools } from '../../../src/integrations/langgraph/index.js';

for (const prefix of ['LANGSMITH', 'LANGCHAIN'])
  for (const name of ['TRACING', 'TRACING_V2']) process.env[`${prefix}_${name}`] = 'false';

export const thread = { configurable: { thread_id: 'thread' }, durability: 'sync' };

export const toolCalls = (calls) => calls.map(({ id, input, name = 'pay' }) => ({ id, name, args: input }));

/** Makes each reply's calls in turn, and then says that it is done. */
export const modelWith = (replies) =>
  replies
    .reduce(
      (model, calls) => model.respond(new AIMessage({ content: '', tool_calls: toolCalls(calls) })),
      fakeModel(),
    )
    .respond(new AIMessage('Done.'));

export { runDeferred } from '../../../src/integrations/langgraph/index.js';

export const toolsWith = ({ schema, execute, name = 'pay' }) => [
  tool((input, { signal }) => execute(input, signal), { name, schema }),
];

export function createAgent({ schema, execute, ...options }) {
  const tools = guardTools(toolsWith({ schema, execute }), options);

  async function go(input, replies, saved, signal) {
    const checkpointer = Object.assign(new MemorySaver(), saved && deserialize(Buffer.from(saved, 'base64')));
    const model = modelWith(replies);
    const result = await createLangChainAgent({ model, tools, checkpointer }).invoke(input, {
      ...thread,
      signal,
    });
    const { storage, writes } = checkpointer;
    return {
      suspended: result.__interrupt__?.length > 0,
      saved: serialize({ storage, writes }).toString('base64'),
      told: (model.calls.at(-1)?.messages ?? [])
        .filter(({ type }) => type === 'tool')
        .map(({ tool_call_id, text }) => ({ id: tool_call_id, text })),
    };
  }

  return {
    tools,
    send: (replies, { saved, signal } = {}) =>
      go({ messages: [{ role: 'user', content: 'Pay.' }] }, replies, saved, signal),
    resume: (saved, replies = []) => go(null, replies, saved),
    resumeAsApproved: (saved) => go(new Command({ resume: { type: 'approve' } }), [], saved),
  };
}
