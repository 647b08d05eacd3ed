import type { CanUseTool, HookCallback, HookCallbackMatcher } from '@anthropic-ai/claude-agent-sdk';
import type { RequestOptions, Session } from '../../index.js';
import { hookOutput, readHookInput } from './hook-protocol.js';
import { faultVerdict, isToolInput, judgeCall, type Verdict } from './judge-call.js';

export type ClaudeOptions = Pick<RequestOptions, 'expiresIn' | 'conch' | 'onOpen' | 'meta'>;

type EditHooks = Record<'PostToolUse' | 'PostToolUseFailure', HookCallbackMatcher[]>;

/** The prompt's own expiry is what should end a wait. This is near the longest that a timer can hold. */
const HOOK_TIMEOUT_SECONDS = 24 * 86_400;
const MOST_UNTOLD_EDITS = 1000;

/**
 * Puts to handraise each call that Claude Code would ask its user about. `cwd` is the query's.
 * An allow has no room for words, so pass on its `hooks` too: they tell the model of a human's edit.
 */
export function canUseTool(
  session: Session,
  { cwd = process.cwd(), ...options }: ClaudeOptions & { cwd?: string } = {},
): CanUseTool & { hooks: EditHooks } {
  const untoldEdits = new Map<string, string>();
  const nameOf = (agent: string | undefined, callId: string) => JSON.stringify([agent, callId]);

  const judge = async (...[tool, input, context]: Parameters<CanUseTool>) => {
    const { toolUseID, agentID, signal, matchedAskRule, autoModeUnchecked } = context;
    if (!toolUseID || !isToolInput(input)) throw new Error('The call has no id, or its input is no object.');
    const call = { tool, input: structuredClone(input), cwd, key: [agentID ?? '', toolUseID] };
    // The host means these for a person.
    const alwaysAsk = Boolean(matchedAskRule ?? autoModeUnchecked);
    const verdict = await judgeCall(session, call, { ...options, signal, alwaysAsk });
    const name = nameOf(agentID, toolUseID);
    untoldEdits.delete(name);
    // Without the hooks, nothing takes them out.
    if (untoldEdits.size >= MOST_UNTOLD_EDITS) untoldEdits.clear();
    if (verdict.allowed && verdict.edit) untoldEdits.set(name, verdict.edit);
    return verdict;
  };

  const decide: CanUseTool = async (...call) => {
    const verdict = await judge(...call).catch(faultVerdict);
    return verdict.allowed
      ? { behavior: 'allow', updatedInput: verdict.input }
      : { behavior: 'deny', message: verdict.reason };
  };

  const tellOfEdit: HookCallback = async (event) => {
    if (event.hook_event_name !== 'PostToolUse' && event.hook_event_name !== 'PostToolUseFailure') return {};
    const name = nameOf(event.agent_id, event.tool_use_id);
    const additionalContext = untoldEdits.get(name);
    if (!untoldEdits.delete(name)) return {};
    return { hookSpecificOutput: { hookEventName: event.hook_event_name, additionalContext } };
  };

  const hooks = { PostToolUse: [{ hooks: [tellOfEdit] }], PostToolUseFailure: [{ hooks: [tellOfEdit] }] };
  return Object.assign(decide, { hooks });
}

/** An entry for `hooks.PreToolUse`. Unlike `canUseTool`, it also sees the calls that Claude Code would allow. */
export function preToolUse(
  session: Session,
  { matcher, ...options }: ClaudeOptions & { matcher?: string } = {},
): HookCallbackMatcher {
  const judge = async (event: unknown, signal: AbortSignal): Promise<Verdict> =>
    judgeCall(session, readHookInput(event), { ...options, signal });
  return {
    matcher,
    timeout: HOOK_TIMEOUT_SECONDS,
    onFailure: 'block',
    hooks: [async (event, _id, { signal }) => hookOutput(await judge(event, signal).catch(faultVerdict))],
  };
}
