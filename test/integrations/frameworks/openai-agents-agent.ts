import { Agent, run, RunState, setTracingDisabled, tool } from '@openai/agents';
import { assistantMessage, functionCall, ScriptedModel } from '@openai/agents/testing';
import { guardTools, prepareResume } from '../../../src/integrations/openai-agents/index.js';

setTracingDisabled(true);

/** Makes each reply's calls in turn, and then says that it is done. */
export const modelWith = (replies) =>
  new ScriptedModel([
    ...replies.map((calls) =>
      calls.map(({ id, input, name = 'pay' }) => functionCall(name, input, { callId: id })),
    ),
    [assistantMessage('Done.')],
  ]);

/** The results in the model's last request. */
export const resultsFor = (model) =>
  [model.lastCall?.request.input ?? []].flat().filter(({ type }) => type === 'function_call_result');

export { runDeferred } from '../../../src/integrations/openai-agents/index.js';

export const toolsWith = ({ schema, execute, needsApproval, name = 'pay' }) => [
  tool({
    name,
    description: 'Pays.',
    parameters: schema,
    errorFunction: null,
    needsApproval: needsApproval && ((_, input) => needsApproval(input)),
    execute: (input, _, { signal }) => execute(input, signal),
  }),
];

export function createAgent({ schema, execute, needsApproval, ...options }) {
  const tools = guardTools(toolsWith({ schema, execute, needsApproval }), {
    ...options,
    turn: ({ context }) => context.turn,
  });
  const agentWith = (replies) => new Agent({ name: 'clerk', tools, model: modelWith(replies) });

  async function go(agent, input, runOptions) {
    const { interruptions, state } = await run(agent, input, runOptions);
    return {
      suspended: interruptions.length > 0,
      saved: state.toString(),
      told: resultsFor(agent.model).map(({ callId, output }) => ({ id: callId, text: output.text })),
    };
  }

  return {
    tools,
    async send(replies, { saved, signal } = {}) {
      const agent = agentWith(replies);
      const history = saved ? (await RunState.fromString(agent, saved)).history : [];
      return go(agent, [...history, { role: 'user', content: 'Pay.' }], {
        signal,
        context: { turn: history.length },
      });
    },
    async resume(saved, replies = []) {
      const agent = agentWith(replies);
      const state = await prepareResume(await RunState.fromString(agent, saved));
      return state ? go(agent, state) : { suspended: true, saved, told: [] };
    },
    async resumeAsApproved(saved) {
      const agent = agentWith([]);
      const state = await RunState.fromString(agent, saved);
      for (const item of state.getInterruptions()) state.approve(item);
      return go(agent, state);
    },
  };
}
