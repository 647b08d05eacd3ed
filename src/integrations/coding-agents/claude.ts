import { homedir } from 'node:os';
import { join } from 'node:path';
import { readJsonFile } from '../../internal.js';
import { isRecord } from '../../text/describe.js';
import {
  callIn,
  hasPattern,
  located,
  questionsIn,
  textIn,
  type AgentCall,
  type AgentRequest,
  type Fields,
  type Happening,
  type Reply,
  type Translator,
} from './events.js';

export const claudeFolder = (): string => process.env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude');

/** The settings that apply in a project, of which later ones win. */
export function claudeSettings(project: string): { file: string; settings: Fields }[] {
  const managed =
    process.platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code';
  return [
    join(claudeFolder(), 'settings.json'),
    join(project, '.claude/settings.json'),
    join(project, '.claude/settings.local.json'),
    join(managed, 'managed-settings.json'),
  ].flatMap((file) => {
    const settings = readJsonFile<Fields>(file);
    return isRecord(settings) ? { file, settings } : [];
  });
}

export const claude: Translator = {
  read: (event) => located(event, happeningIn(event), process.env.CLAUDE_PROJECT_DIR),
  write: hookOutput,
};

function happeningIn(event: Fields): Happening | undefined {
  const call = callIn(event.tool_name, event.tool_input);
  if (event.hook_event_name !== 'PermissionRequest') return commonHappening(event, call);
  return call && requestIn(call, event);
}

/** `event` is a hook's, or a request of the control protocol. */
export function requestIn(call: AgentCall, event: Fields): AgentRequest | undefined {
  if (call.tool === 'AskUserQuestion') return questionsIn(call);
  if (call.tool === 'ExitPlanMode') return { type: 'plan', call };
  // Claude Code suggests no rule for a call that its own ask rule has sent, unless that is one command of several.
  const needsHuman =
    event.permission_suggestions === undefined ||
    event.matched_ask_rule !== undefined ||
    askRuleNames(call, textIn(event.cwd) ?? '.');
  // With an edit it applies its ask rules again, and keeps its dialog open.
  const takesEdit = !needsHuman;
  // `claude -p` has no dialog at all.
  const hidesDialog = event.agent_id !== undefined && process.env.CLAUDE_CODE_ENTRYPOINT !== 'sdk-cli';
  return { type: 'permission', call, needsHuman, takesEdit, hidesDialog };
}

/** It errs towards yes, which costs a question. */
function askRuleNames({ tool, input }: AgentCall, cwd: string): boolean {
  const line = textIn(input.command)
    ?.replaceAll(/["'\\]/g, '')
    .replaceAll(/\s+/g, ' ');
  if (line === undefined) return false;
  return claudeSettings(process.env.CLAUDE_PROJECT_DIR || cwd)
    .flatMap(({ settings: { permissions } }) => (isRecord(permissions) ? [permissions.ask].flat() : []))
    .some((rule) => {
      const [, name, pattern = ''] = /^(\w+)(?:\((.*)\))?$/s.exec(String(rule)) ?? [];
      const plain = pattern.replace(/:\*$/, '*').replaceAll(/["'\\]/g, '');
      return (name === tool || name === 'Bash') && hasPattern(line, plain);
    });
}

/** The events that Codex has copied from Claude Code. */
export function commonHappening(event: Fields, call: AgentCall | undefined): Happening | undefined {
  const lastWords = textIn(event.last_assistant_message);
  switch (event.hook_event_name) {
    case 'SessionStart':
      return { type: 'started' };
    case 'UserPromptSubmit':
      return { type: 'turnStarted' };
    case 'PreToolUse':
      return call && { type: 'call', call };
    case 'PostToolUse':
    case 'PostToolUseFailure':
      return call && { type: 'callEnded', call };
    case 'SubagentStop':
      return event.agent_id ? { type: 'callEnded' } : undefined;
    case 'Stop':
      return { type: 'turnEnded', lastWords, canGoOn: true };
    case 'StopFailure':
    case 'Interrupt':
      return { type: 'turnEnded', lastWords, canGoOn: false };
    case 'SessionEnd':
      return { type: 'ended' };
    default:
      return undefined;
  }
}

/** What Claude Code and Codex read on a hook's stdout. */
export function hookOutput(reply: Reply, event: Happening): object | undefined {
  if (event.type === 'turnEnded')
    return reply.type === 'tell' ? { decision: 'block', reason: reply.text } : undefined;
  if (reply.type === 'tell')
    return { hookSpecificOutput: { hookEventName: 'PostToolUse', additionalContext: reply.text } };
  if (event.type !== 'call')
    return { hookSpecificOutput: { hookEventName: 'PermissionRequest', decision: decisionOn(reply, event) } };
  const permissionDecisionReason =
    'reason' in reply ? reply.reason : 'It only reaches you, through handraise.';
  return {
    hookSpecificOutput: {
      hookEventName: 'PreToolUse',
      permissionDecision: reply.type,
      permissionDecisionReason,
    },
  };
}

export function decisionOn(reply: Reply, event: Happening): object {
  if ('reason' in reply) return { behavior: 'deny', message: reply.reason };
  if (reply.type === 'tell') return { behavior: 'deny', message: reply.text };
  // The dialog of a plan or a question closes only for an allow that has an input.
  if (reply.type === 'allow')
    return { behavior: 'allow', updatedInput: event.type === 'plan' ? {} : reply.edit };
  const { call, questions = [] } = event.type === 'questions' ? event : {};
  const answers = Object.fromEntries(
    questions.map(({ text }, index) => [text, reply.answers[index]?.join(', ')]),
  );
  return { behavior: 'allow', updatedInput: { ...call?.input, answers } };
}

const STATUS_POLL_MS = 200;

/**
 * After a yes at its terminal, Claude Code tells no hook until the command has ended, which may take minutes. The
 * file in which it lists its running sessions shows at once that the dialog has closed. Returns the way to stop.
 */
export function onClaudeDialogClosed(pid: number, listener: () => void): () => void {
  const file = join(claudeFolder(), 'sessions', `${pid}.json`);
  let pollsSinceDialog: number | undefined;
  const timer = setInterval(() => {
    const { status, statusUpdatedAt = 0 } =
      readJsonFile<{ status: string; statusUpdatedAt?: number }>(file) ?? {};
    if (status === 'waiting') pollsSinceDialog = 0;
    if (status !== 'busy') return;
    // A quick answer comes before the first poll. It has then become busy since this hook began.
    if (statusUpdatedAt > performance.timeOrigin) pollsSinceDialog ??= 0;
    // Twice, since it may be between two dialogs of one batch of calls.
    if (pollsSinceDialog !== undefined && ++pollsSinceDialog === 2) listener();
  }, STATUS_POLL_MS);
  return () => clearInterval(timer);
}
