import type { CanUseTool, HookCallback, HookCallbackMatcher } from '@anthropic-ai/claude-agent-sdk';
import type { AskRequest, Session } from '../../index.js';
import { isRecord } from '../../text/describe.js';
import { hookOutput, readHookInput } from './hook-protocol.js';
import { faultVerdict, judgeCall, type Verdict } from './judge-call.js';

export type ClaudeOptions = Pick<
  AskRequest,
  'expiresIn' | 'conch' | 'onOpen' | 'meta' | 'approvers' | 'requester' | 'editable'
>;

type EditHooks = Record<'PostToolUse' | 'PostToolUseFailure', HookCallbackMatcher[]>;

/** The prompt's own expiry is what should end a wait. This is near the longest that a timer can hold. */
const HOOK_TIMEOUT_SECONDS = 24 * 86_400;
const MOST_UNREPORTED_EDITS = 1000;

/**
 * Puts to handraise each call that Claude Code would ask its user about. `cwd` is the query's.
 * An allow carries no message, so pass on its `hooks` too: they tell the model of a human's edit.
 *
 * @example
 * const ask = canUseTool(hr.session('release-agent'));
 * const messages = query({ prompt, options: { canUseTool: ask, hooks: ask.hooks } });
 */
export function canUseTool(
  session: Session,
  { cwd = process.cwd(), ...options }: ClaudeOptions & { cwd?: string } = {},
): CanUseTool & { hooks: EditHooks } {
  const unreportedEdits = new Map<string, string>();
  const nameOf = (agent: string | undefined, callId: string) => JSON.stringify([agent, callId]);

  const judge = async (...[tool, input, context]: Parameters<CanUseTool>) => {
    const { toolUseID, agentID, signal, matchedAskRule, autoModeUnchecked, suppressAlwaysAllowRule } =
      context;
    if (!toolUseID || !isRecord(input)) throw new Error('The call has no id, or its input is no object.');
    const call = {
      tool,
      input: structuredClone(input),
      cwd,
      key: [agentID ?? '', toolUseID],
      why: whyAsked(context),
    };
    // The host means these for a person.
    const alwaysAsk = Boolean(matchedAskRule ?? autoModeUnchecked);
    // An allow of either covers this call only.
    const rememberable = !suppressAlwaysAllowRule && !autoModeUnchecked;
    const verdict = await judgeCall(session, call, { ...options, signal, alwaysAsk, rememberable });
    const name = nameOf(agentID, toolUseID);
    unreportedEdits.delete(name);
    // Without the hooks, nothing takes them out.
    if (unreportedEdits.size >= MOST_UNREPORTED_EDITS) unreportedEdits.clear();
    if (verdict.allowed && verdict.edit) unreportedEdits.set(name, verdict.edit);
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
    const additionalContext = unreportedEdits.get(name);
    if (!unreportedEdits.delete(name)) return {};
    return { hookSpecificOutput: { hookEventName: event.hook_event_name, additionalContext } };
  };

  const hooks = { PostToolUse: [{ hooks: [tellOfEdit] }], PostToolUseFailure: [{ hooks: [tellOfEdit] }] };
  return Object.assign(decide, { hooks });
}

/** What the SDK says of why it did not allow the call by itself. */
function whyAsked(context: Parameters<CanUseTool>[2]): string[] {
  const { decisionReason, blockedPath, matchedAskRule: rule, autoModeUnchecked } = context;
  return [
    decisionReason,
    blockedPath && `It reaches ${blockedPath}`,
    rule && `Its ask rule ${rule.toolName}${rule.ruleContent ? `(${rule.ruleContent})` : ''} applies`,
    autoModeUnchecked && 'Auto mode could not check it',
  ].flatMap((reason) => reason?.trim() || []);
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
