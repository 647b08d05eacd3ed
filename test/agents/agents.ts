// How each real agent is run against the stand-in: its program, what a new home needs, and its tools' names.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const installed = (path) => fileURLToPath(new URL(`programs/node_modules/${path}`, import.meta.url));
const PLATFORM = `${process.platform}-${process.arch}`;
const KEY = 'dummy-key-for-the-stand-in-model';

export function write(file, content, mode) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, typeof content === 'string' ? content : `${JSON.stringify(content, null, 2)}\n`, {
    mode,
  });
}

const TOO_MANY = { status: 429, body: { error: { type: 'rate_limit_error', message: 'Too many requests' } } };

/**
 * `setUp` writes the settings of a user who has used the agent before, and gives its variables. `asks` is a command
 * for which it wants a permission, and `limit` what its provider answers when a usage limit resets at that time.
 */
export const AGENTS = {
  claude: {
    program: [installed(`@anthropic-ai/claude-code-${PLATFORM}/claude`)],
    headless: (prompt) => ['-p', prompt, '--output-format', 'json'],
    interactive: (prompt) => [prompt],
    shell: (command) => ({ tool: 'Bash', input: { command, description: 'Run a command' } }),
    asks: (command) => AGENTS.claude.shell(command),
    writes: (file_path) => ({ tool: 'Write', input: { file_path, content: 'hello\n' } }),
    calls: (name, input) => ({ tool: `mcp__handraise__${name}`, input }),
    limit: (resetsAt) => ({
      ...TOO_MANY,
      headers: {
        'anthropic-ratelimit-unified-status': 'rejected',
        'anthropic-ratelimit-unified-representative-claim': 'five_hour',
        'anthropic-ratelimit-unified-reset': resetsAt / 1000,
      },
    }),
    setUp({ home, project, url }) {
      write(join(home, '.claude.json'), {
        hasCompletedOnboarding: true,
        customApiKeyResponses: { approved: [KEY.slice(-20)] },
        projects: { [project]: { hasTrustDialogAccepted: true } },
      });
      write(join(home, '.claude/settings.json'), { permissions: { defaultMode: 'default' } });
      return {
        ANTHROPIC_BASE_URL: url,
        ANTHROPIC_API_KEY: KEY,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
        DISABLE_AUTOUPDATER: '1',
        DISABLE_TELEMETRY: '1',
      };
    },
  },

  codex: {
    program: [process.execPath, installed('@openai/codex/bin/codex.js')],
    // Codex has this flag for test suites. The tests in its terminal trust the hooks as a user does.
    headless: (prompt) => ['exec', '--dangerously-bypass-hook-trust', prompt],
    interactive: (prompt) => [prompt],
    shell: (cmd) => ({ tool: 'exec_command', input: { cmd } }),
    asks: (cmd) => ({
      tool: 'exec_command',
      input: { cmd, sandbox_permissions: 'require_escalated', justification: 'It is outside.' },
    }),
    writes: (file) =>
      AGENTS.codex.shell(
        `apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: ${file}\n+hello\n*** End Patch\nEOF`,
      ),
    calls: (tool, input) => ({ tool, namespace: 'mcp__handraise', input }),
    limit: (resetsAt) => ({
      status: 429,
      headers: {
        'x-codex-primary-used-percent': 100,
        'x-codex-primary-window-minutes': 300,
        'x-codex-primary-reset-at': resetsAt / 1000,
      },
      body: { error: { type: 'usage_limit_reached', plan_type: 'plus', resets_at: resetsAt / 1000 } },
    }),
    setUp({ home, project, url }) {
      const config = `# My own settings.
model = "stand-in"
model_provider = "mock"
approval_policy = "on-request"
sandbox_mode = "workspace-write"
check_for_update_on_startup = false

[sandbox_workspace_write]
exclude_slash_tmp = true

[analytics]
enabled = false

[features]
plugins = false

[model_providers.mock]
name = "mock"
base_url = "${url}/v1"
wire_api = "responses"
env_key = "MOCK_KEY"

[projects.${JSON.stringify(project)}]
trust_level = "trusted"
`;
      write(join(home, '.codex/config.toml'), config);
      return { MOCK_KEY: KEY };
    },
  },

  gemini: {
    program: [process.execPath, installed('@google/gemini-cli/bundle/gemini.js')],
    headless: (prompt) => ['--approval-mode', 'yolo', '-p', prompt],
    interactive: (prompt) => ['-i', prompt],
    shell: (command) => ({ tool: 'run_shell_command', input: { command } }),
    asks: (command) => AGENTS.gemini.shell(command),
    writes: (file_path) => ({ tool: 'write_file', input: { file_path, content: 'hello\n' } }),
    calls: (name, input) => ({ tool: `mcp_handraise_${name}`, input }),
    limit(resetsAt) {
      const seconds = Math.round((resetsAt - Date.now()) / 1000);
      const message = `You have exhausted your capacity on this model. Your quota will reset after ${seconds}s.`;
      const details = [{ '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: `${seconds}s` }];
      return { status: 429, body: { error: { code: 429, status: 'RESOURCE_EXHAUSTED', message, details } } };
    },
    setUp({ home, url }) {
      write(join(home, '.gemini/settings.json'), {
        security: { auth: { selectedType: 'gemini-api-key' }, folderTrust: { enabled: false } },
        model: { name: 'gemini-2.5-flash', skipNextSpeakerCheck: true },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        tools: { useRipgrep: false },
      });
      return { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: KEY };
    },
  },

  opencode: {
    program: [installed(`opencode-${PLATFORM}/bin/opencode`)],
    headless: (prompt) => ['run', prompt],
    interactive: (prompt) => ['--prompt', prompt],
    shell: (command) => ({ tool: 'bash', input: { command, description: 'Run a command' } }),
    asks: (command) => AGENTS.opencode.shell(command),
    writes: (filePath) => ({ tool: 'write', input: { filePath, content: 'hello\n' } }),
    calls: (name, input) => ({ tool: `handraise_${name}`, input }),
    limit: (resetsAt) => ({
      ...TOO_MANY,
      headers: { 'retry-after': Math.round((resetsAt - Date.now()) / 1000) },
    }),
    setUp({ home, url }) {
      const options = { baseURL: `${url}/v1`, apiKey: KEY };
      write(join(home, '.config/opencode/opencode.json'), {
        $schema: 'https://opencode.ai/config.json',
        model: 'mock/stand-in',
        provider: { mock: { npm: '@ai-sdk/openai-compatible', options, models: { 'stand-in': {} } } },
        permission: { bash: { '*': 'ask', 'echo *': 'allow' }, edit: 'ask' },
      });
      const off = ['AUTOUPDATE', 'MODELS_FETCH', 'LSP_DOWNLOAD', 'DEFAULT_PLUGINS', 'SHARE'];
      return {
        ...Object.fromEntries(off.map((name) => [`OPENCODE_DISABLE_${name}`, '1'])),
        // It installs a package for plugins at each start, and would wait for the registry.
        npm_config_offline: 'true',
      };
    },
  },
};
