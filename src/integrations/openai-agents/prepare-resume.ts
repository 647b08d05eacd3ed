import type { RunContext, RunState, RunToolApprovalItem, Tool } from '@openai/agents';
import * as z from 'zod';
import { explainSuspended, type ResumeExplanation, type SuspendedCall } from '../tools/resume-explanation.js';
import { builtInGuardOf, inputOf } from './built-in-tools.js';
import { isGuarded, suspendingPrompt } from './function-tool.js';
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
  const calls = suspendedCalls(state);
  if ((await explainSuspended(calls)).status !== 'ready') return undefined;
  // A shell or a patch is left undecided, so that the SDK asks its guard again and thereby names the call.
  for (const { item, pendingPrompt } of calls)
    if (pendingPrompt && item.rawItem.type === 'function_call') state.approve(item);
  return state;
}

/**
 * Says why `prepareResume` gives nothing for this state, which it leaves as it is.
 *
 * @example
 * const why = await explainResume(await RunState.fromString(agent, savedState));
 * if (why.status === 'pending') console.log('Waiting for', why.promptIds);
 */
export function explainResume(state: SuspendedRun): Promise<ResumeExplanation> {
  return explainSuspended(suspendedCalls(state));
}

const suspendedCalls = (state: SuspendedRun) =>
  state.getInterruptions().map((item) => ({
    item,
    tool: item.name ?? item.rawItem.type,
    pendingPrompt: functionCallOf(item, state) ?? builtInCallOf(item, state),
  }));

type PendingPrompt = SuspendedCall['pendingPrompt'];

function functionCallOf(item: RunToolApprovalItem, state: SuspendedRun): PendingPrompt {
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
  return async () => input && suspendingPrompt(tool, state._context, input, call.callId);
}

function builtInCallOf(item: RunToolApprovalItem, state: SuspendedRun): PendingPrompt {
  const { rawItem: call, agent } = item;
  const input = inputOf(item);
  const tool = agent.tools
    .filter((each) => each.type === 'shell' || each.type === 'apply_patch')
    .find(({ type, name }) => call.type === `${type}_call` && name === item.name);
  const guard = tool && builtInGuardOf(tool);
  if (!guard || !input || !('callId' in call)) return undefined;
  return () => guard.suspendingPrompt(state._context, input, call.callId);
}

/** The SDK suspends at arguments that are no JSON object without asking the tool, so those have no prompt. */
function argumentsOf(json: string): object | undefined {
  try {
    return z.looseObject({}).parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}
