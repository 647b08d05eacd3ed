import type { RunContext, RunState, RunToolApprovalItem, Tool } from '@openai/agents';
import * as z from 'zod';
import { builtInGuardOf, inputOf } from './built-in-tools.js';
import { isGuarded } from './function-tool.js';
import { ProgramSdk } from './program-sdk.js';

type SuspendedRun = Pick<RunState<unknown, never>, 'getInterruptions' | 'approve'> & {
  _context: RunContext;
  getToolSearchRuntimeTools?(agent: RunToolApprovalItem['agent']): Tool<never>[];
};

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
  const suspended = state.getInterruptions().flatMap((item) => {
    const isPending = functionCallOf(item, state) ?? builtInCallOf(item);
    return isPending ? [{ item, isPending }] : [];
  });
  const pending = await Promise.all(suspended.map(({ isPending }) => isPending(state._context)));
  if (suspended.length === 0 || pending.includes(true)) return undefined;
  // A shell or a patch is left undecided, so that the SDK asks its guard again and thereby names the call.
  for (const { item } of suspended) if (item.rawItem.type === 'function_call') state.approve(item);
  return state;
}

type IsPending = (context: RunContext) => Promise<boolean>;

function functionCallOf(item: RunToolApprovalItem, state: SuspendedRun): IsPending | undefined {
  const { rawItem: call, agent } = item;
  if (call.type !== 'function_call') return undefined;
  const sdk = new ProgramSdk();
  // A tool that is loaded later may share its name, and one that has no guard must never be approved here.
  const namesakes = [...agent.tools, ...(state.getToolSearchRuntimeTools?.(agent) ?? [])]
    .filter((tool) => tool.type === 'function')
    .filter((tool) => sdk.nameOf(tool) === item.name);
  const [tool] = namesakes;
  if (!tool || !namesakes.every(isGuarded)) return undefined;
  const input = argumentsOf(call.arguments);
  return async (context) => input !== undefined && tool.needsApproval(context, input, call.callId);
}

function builtInCallOf(item: RunToolApprovalItem): IsPending | undefined {
  const { rawItem: call, agent } = item;
  const input = inputOf(item);
  const tool = agent.tools
    .filter((each) => each.type === 'shell' || each.type === 'apply_patch')
    .find(({ type, name }) => call.type === `${type}_call` && name === item.name);
  const guard = tool && builtInGuardOf(tool);
  if (!guard || !input || !('callId' in call)) return undefined;
  return (context) => guard.suspendsAt(context, input, call.callId);
}

/** The SDK suspends at arguments that are no JSON object without asking the tool, so those have no prompt. */
function argumentsOf(json: string): object | undefined {
  try {
    return z.looseObject({}).parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}
