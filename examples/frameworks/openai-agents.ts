// An agent of the OpenAI Agents SDK that waits for your approval. Start it with `npm run example:openai-agents`.
import { Agent, run, setTracingDisabled, tool } from '@openai/agents';
import { assistantMessage, functionCall, modelResponder, ScriptedModel } from '@openai/agents/testing';
import { guardTools } from 'handraise/openai-agents';
import { say } from '../agent-loop/terminal.js';
import { hr, onOpen, refundOrder, refundSchema, session } from './stage.js';

setTracingDisabled(true);

const model = new ScriptedModel([
  [functionCall('refund', { order: 17, euros: 40 }, { callId: 'call_0' })],
  modelResponder(({ request }) => [assistantMessage(`I was told: ${JSON.stringify(request.input.at(-1))}`)]),
]);

const refund = tool({
  name: 'refund',
  description: 'Refunds an order.',
  parameters: refundSchema,
  execute: refundOrder,
  // Lets a throw through to the guard, which stores its message and tells the model.
  errorFunction: null,
});

const agent = new Agent({ name: 'clerk', model, tools: guardTools([refund], { session, turn: 1, onOpen }) });
const { finalOutput = '' } = await run(agent, 'Refund order 17.');
say(finalOutput);
await hr.close();
