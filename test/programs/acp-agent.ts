// A coding agent that speaks ACP. Its argument is JSON: for each message that it will get, the steps of that turn.
import { createInterface } from 'node:readline';

const turns = JSON.parse(process.argv[2]);
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const tell = (update) => send({ method: 'session/update', params: { update } });
const say = (text) => tell({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
const options = ['allow_always', 'allow_once', 'reject_once'].map((kind) => ({ kind, optionId: kind }));
let onAnswer;

async function takeTurn() {
  let usage;
  for (const [toolCallId, step] of (turns.shift() ?? []).entries()) {
    if (step.says) say(step.says);
    if (step.ran) tell({ sessionUpdate: 'tool_call', toolCallId, status: 'completed', ...step.ran });
    if (step.costs) tell({ sessionUpdate: 'usage_update', cost: { amount: step.costs, currency: 'USD' } });
    if (step.asks) {
      const params = { toolCall: { toolCallId, ...step.asks }, options };
      send({ id: 'request', method: 'session/request_permission', params });
      const { outcome } = await new Promise((resolve) => (onAnswer = resolve));
      say(`${step.asks.title}: ${outcome.optionId}`);
    }
    if (step.dies) return new Promise(() => process.stderr.write(step.dies, () => process.exit(3)));
    if (step.error) return { error: step.error };
    usage ??= step.usage;
  }
  return { result: { stopReason: 'end_turn', usage } };
}

async function onMessage({ id, method, result }) {
  if (method === 'initialize') send({ id, result: { protocolVersion: 1 } });
  else if (method === 'session/new') send({ id, result: { sessionId: `conversation-${process.pid}` } });
  else if (method === 'session/prompt') send({ id, ...(await takeTurn()) });
  else if (result) onAnswer(result);
}

console.log('A banner, which is no part of the protocol.');
createInterface(process.stdin).on('line', (line) => void onMessage(JSON.parse(line)));
