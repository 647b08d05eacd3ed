import { generateText, stepCountIs, tool } from 'ai';
import { MockLanguageModelV3 } from 'ai/test';
import { guardTools, prepareResume } from '../../../src/integrations/ai-sdk/index.js';

export const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

export const toolCall = ({ id, input, name = 'pay' }) => ({
  type: 'tool-call',
  toolCallId: id,
  toolName: name,
  input: JSON.stringify(input),
});

/** Makes each reply's calls in turn, and then says that it is done. */
export function modelWith(replies) {
  const left = [...replies];
  return new MockLanguageModelV3({
    async doGenerate() {
      const content = left.shift()?.map(toolCall);
      const finishReason = { unified: content ? 'tool-calls' : 'stop' };
      return { content: content ?? [{ type: 'text', text: 'Done.' }], finishReason, usage, warnings: [] };
    },
  });
}

/** The results in the model's last request. */
export const resultsFor = (model) =>
  (model.doGenerateCalls.at(-1)?.prompt ?? [])
    .filter(({ role }) => role === 'tool')
    .flatMap(({ content }) => content);

export { runDeferred } from '../../../src/integrations/ai-sdk/index.js';

export const toolsWith = ({ schema, execute, needsApproval, name = 'pay' }) => ({
  [name]: tool({
    inputSchema: schema,
    needsApproval,
    execute: (input, { abortSignal }) => execute(input, abortSignal),
  }),
});

export function createAgent({ schema, execute, needsApproval, ...options }) {
  const tools = guardTools(toolsWith({ schema, execute, needsApproval }), options);

  async function go(messages, replies, abortSignal) {
    const model = modelWith(replies);
    const result = await generateText({ model, tools, messages, abortSignal, stopWhen: stepCountIs(9) });
    return {
      suspended: result.content.some(({ type }) => type === 'tool-approval-request'),
      saved: JSON.stringify([...messages, ...(result.responseMessages ?? result.response.messages)]),
      told: resultsFor(model).map(({ toolCallId, output: { value, reason } }) => ({
        id: toolCallId,
        text: reason ?? (typeof value === 'string' ? value : JSON.stringify(value)),
      })),
    };
  }

  return {
    tools,
    send: (replies, { saved = '[]', signal } = {}) =>
      go([...JSON.parse(saved), { role: 'user', content: 'Pay.' }], replies, signal),
    async resume(saved, replies = []) {
      const messages = await prepareResume(JSON.parse(saved), tools);
      return messages ? go(messages, replies) : { suspended: true, saved, told: [] };
    },
    resumeAsApproved(saved) {
      const messages = JSON.parse(saved);
      const content = messages
        .at(-1)
        .content.filter(({ type }) => type === 'tool-approval-request')
        .map(({ approvalId }) => ({ type: 'tool-approval-response', approvalId, approved: true }));
      return go([...messages, { role: 'tool', content }], []);
    },
  };
}
