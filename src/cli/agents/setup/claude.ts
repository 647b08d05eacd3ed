import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { claudeFolder, claudeSettings } from '../../../integrations/coding-agents/claude.js';
import { MARK as STRICT_MARK } from '../../hook/settings.js';
import { QUICK_HOOK_SECONDS, WAITING_HOOK_SECONDS } from '../hook-timeouts.js';
import type { AgentSetup, Commands } from './agent-setup.js';
import { requirePlainJson, withHooks, withoutHooks, withoutServer, withServer } from './json-settings.js';

function hooksOf(commands: Commands) {
  const quick = { command: commands.line, timeout: QUICK_HOOK_SECONDS };
  const waiting = { command: commands.line, timeout: WAITING_HOOK_SECONDS };
  const afterCall = { ...quick, command: commands.lineIfMarked(commands.line) };
  return {
    SessionStart: quick,
    UserPromptSubmit: quick,
    PreToolUse: quick,
    PermissionRequest: waiting,
    PostToolUse: afterCall,
    PostToolUseFailure: afterCall,
    SubagentStop: afterCall,
    Stop: waiting,
    StopFailure: quick,
    Interrupt: quick,
    SessionEnd: quick,
  };
}

export const claudeSetup: AgentSetup = {
  title: 'Claude Code',
  files: () => [
    {
      path: resolve(claudeFolder(), 'settings.json'),
      add: (text, commands) => withHooks(requirePlainJson(text), hooksOf(commands)),
      remove: withoutHooks,
    },
    {
      path: resolve(join(process.env.CLAUDE_CONFIG_DIR || homedir(), '.claude.json')),
      // It also holds the history of every project.
      mostKib: 64 * 1024,
      add: (text, commands) => withServer(requirePlainJson(text), commands, { type: 'stdio' }),
      remove: withoutServer,
    },
  ],
  notes: () => [
    'Start it again. Its permissions, questions and plans can then be answered at its terminal or in the inbox.',
    ...claudeSettings(process.cwd())
      .filter(({ settings }) => JSON.stringify(settings.hooks ?? {}).includes(STRICT_MARK))
      .map(
        ({ file }) =>
          `The hook of "hook install" in ${file} still asks about every call. "handraise hook uninstall" removes it.`,
      ),
  ],
  async obstacles() {
    const all = claudeSettings(process.cwd());
    return ['disableAllHooks', 'allowManagedHooksOnly'].flatMap((key) => {
      const last = all.findLast(({ settings }) => key in settings);
      return last?.settings[key]
        ? { message: `${key} in ${last.file} turns the hooks off.`, mend: 'Remove that setting.' }
        : [];
    });
  },
};
