import type { RunContext, RunState, RunToolApprovalItem } from '@openai/agents';
import * as z from 'zod';
import { isGuarded } from './guard-tools.js';

type SuspendedRun = Pick<RunState<unknown, never>, 'getInterruptions' | 'approve'> & { _context: RunContext };

/**
 * The state with which a suspended run goes on, or nothing while a prompt of its turn is unanswered or no
 * guarded call is suspended. It only hands each call back to its guard, which tells the model of a denial.
 * Interruptions by tools that are not guarded are left to you.
 *
 * @example
 * const state = await prepareResume(await RunState.fromString(agent, savedState));
 * if (state) await run(agent, state);
 */
export async function prepareResume<State extends SuspendedRun>(state: State): Promise<State | undefined> {
  const suspended = state.getInterruptions().flatMap((item) => guardedCallOf(item) ?? []);
  const pending = await Promise.all(
    suspended.map(async ({ tool, call }) => {
      const input = argumentsOf(call.arguments);
      return input !== undefined && tool.needsApproval(state._context, input, call.callId);
    }),
  );
  if (suspended.length === 0 || pending.includes(true)) return undefined;
  for (const { item } of suspended) state.approve(item);
  return state;
}

function guardedCallOf(item: RunToolApprovalItem) {
  const { rawItem: call, agent } = item;
  if (call.type !== 'function_call') return undefined;
  // Tools in two namespaces may share a name, and one that has no guard must never be approved here.
  const namesakes = agent.tools
    .filter((tool) => tool.type === 'function')
    .filter(({ name }) => name === call.name);
  const [tool] = namesakes;
  return tool && namesakes.every(isGuarded) ? { item, tool, call } : undefined;
}

/** The SDK suspends at arguments that are no JSON object without asking the tool, so those have no prompt. */
function argumentsOf(json: string): object | undefined {
  try {
    return z.looseObject({}).parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}
