import { field } from './match.js';

/** In a rule, this names the shell tool of every agent. */
export const ANY_SHELL = 'any_shell';

/** Claude Code's and Codex's, Claude Code's for commands that it follows, Gemini CLI's and opencode's. */
const AGENT_SHELLS = new Set(['Bash', 'Monitor', 'run_shell_command', 'bash']);

/** `shell` is that of `handraise run`, and of OpenAI's SDK. */
export const isShellTool = (tool: string): boolean => tool === 'shell' || AGENT_SHELLS.has(tool);

/** The fields by which an agent asks to run a command outside its sandbox. */
const SANDBOX_FLAGS = ['dangerouslyDisableSandbox', 'sandbox_permissions', 'additional_permissions'];

export const sandboxFlagsOf = (input: unknown): string[] =>
  SANDBOX_FLAGS.filter((name) => field(input, name));

/** A model words or picks these anew for each call, and the command does the same whatever they are. */
const INCIDENTAL_FIELDS = new Set([
  'description',
  'timeout',
  'timeout_ms',
  'run_in_background',
  'is_background',
]);

/** The input as a grant knows it, if that differs from the input itself. */
export function withoutIncidentals(tool: string, input: unknown): object | undefined {
  if (!AGENT_SHELLS.has(tool) || typeof field(input, 'command') !== 'string') return undefined;
  const fields = Object.entries(input ?? {});
  const kept = fields.filter(([name]) => !INCIDENTAL_FIELDS.has(name));
  return kept.length < fields.length ? Object.fromEntries(kept) : undefined;
}
