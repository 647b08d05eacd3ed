// A LangChain agent whose graph suspends for your approval. Start it with `npm run example:langgraph`.
import { AIMessage } from '@langchain/core/messages';
import { fakeModel } from '@langchain/core/testing';
import { MemorySaver } from '@langchain/langgraph';
import { guardTools } from 'handraise/langgraph';
import { createAgent, tool } from 'langchain';
import { say } from '../agent-loop/terminal.js';
import { hr, onOpen, refundOrder, refundSchema, session } from './stage.js';

// Any one of these would send the run to LangSmith.
for (const name of ['LANGSMITH_TRACING', 'LANGSMITH_TRACING_V2', 'LANGCHAIN_TRACING', 'LANGCHAIN_TRACING_V2'])
  delete process.env[name];

const model = fakeModel()
  .respondWithTools([{ name: 'refund', id: 'call_0', args: { order: 17, euros: 40 } }])
  .respond((messages) => new AIMessage(`I was told: ${messages.at(-1)?.text}`));

const refund = tool(refundOrder, { name: 'refund', description: 'Refunds an order.', schema: refundSchema });
const tools = guardTools([refund], { session, mode: 'suspend', onOpen });
const agent = createAgent({ model, tools, checkpointer: new MemorySaver() });
const config = { configurable: { thread_id: session.name }, durability: 'sync' as const };

await agent.invoke({ messages: ['Refund order 17.'] }, config);

// The graph has returned. With a checkpointer on disk, another process could do the rest, hours later.
for (const { id } of await hr.prompts.list({ session: session.name })) await hr.prompts.wait(id);
const { messages } = await agent.invoke(null, config);
say(messages.at(-1)?.text ?? '');
await hr.close();
