import { isRecord } from '../../text/describe.js';
import type { HostCall, Verdict } from './judge-call.js';

/** What a PreToolUse hook answers, as a callback or on stdout. */
export interface HookOutput {
  hookSpecificOutput: {
    hookEventName: 'PreToolUse';
    permissionDecision: 'allow' | 'deny';
    permissionDecisionReason: string;
    updatedInput?: Record<string, unknown>;
    additionalContext?: string;
  };
}

/** Throws unless it is a whole PreToolUse event. Fields that it does not know are ignored. */
export function readHookInput(event: unknown): HostCall & { conversation: string } {
  if (!isRecord(event) || event.hook_event_name !== 'PreToolUse')
    throw new Error("The hook's input is not a PreToolUse event.");
  const text = (name: string): string => {
    const value = event[name];
    if (typeof value === 'string' && value !== '') return value;
    throw new Error(`The hook's input has no text in ${name}.`);
  };
  const optional = (name: string) => (event[name] ? text(name) : '');
  if (!isRecord(event.tool_input)) throw new Error("The hook's input has no object in tool_input.");
  return {
    conversation: text('session_id'),
    tool: text('tool_name'),
    input: event.tool_input,
    cwd: text('cwd'),
    key: [text('session_id'), optional('agent_id'), optional('prompt_id'), text('tool_use_id')],
  };
}

export function hookOutput(verdict: Verdict): HookOutput {
  return {
    hookSpecificOutput: {
      hookEventName: 'PreToolUse',
      permissionDecision: verdict.allowed ? 'allow' : 'deny',
      permissionDecisionReason: verdict.reason,
      // The reason for an allow is shown to the user alone.
      ...(verdict.allowed &&
        verdict.edit && { updatedInput: verdict.input, additionalContext: verdict.edit }),
    },
  };
}
