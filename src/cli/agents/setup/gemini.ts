import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import * as z from 'zod';
import { REPORTS } from '../../../integrations/coding-agents/before-call.js';
import { bestEffort, readJsonFile, shLine } from '../../../internal.js';
import { readSettingsText } from '../../hook/settings-file.js';
import { QUICK_HOOK_SECONDS, WAITING_HOOK_SECONDS } from '../hook-timeouts.js';
import { ownFile, type AgentSetup, type Commands } from './agent-setup.js';
import { readJson, withHooks, withoutHooks, withoutServer, withServer } from './json-settings.js';

const inGeminiFolder = (path: string) => resolve(process.env.GEMINI_CLI_HOME || homedir(), '.gemini', path);
const settingsPath = () => inGeminiFolder('settings.json');

const NAME = 'handraise';

function hooksOf(commands: Commands) {
  // Gemini CLI refuses the call on any exit code above 1, such as a shell's for a missing program.
  const command = `[ -x ${shLine(commands.hook.slice(0, 1))} ] || exit 1; ${commands.line}`;
  const quick = { command, name: NAME, timeout: QUICK_HOOK_SECONDS * 1000 };
  return {
    SessionStart: quick,
    BeforeAgent: quick,
    BeforeTool: quick,
    Notification: quick,
    AfterTool: { ...quick, command: commands.lineIfMarked(command) },
    AfterAgent: { ...quick, timeout: WAITING_HOOK_SECONDS * 1000 },
    SessionEnd: quick,
  };
}

/** No hook can allow a call there. Its lowest priority leaves the user's own policies the last word. */
const OWN_COMMANDS_POLICY = `[[rule]]
toolName = "run_shell_command"
commandPrefix = ${JSON.stringify(['handraise ask', ...REPORTS.map((verb) => `handraise task ${verb}`)])}
decision = "allow"
priority = 0
`;

const trust = z.object({ security: z.object({ folderTrust: z.object({ enabled: z.boolean() }) }) });

/** Of the folders that the user has ruled on, the nearest above this one decides. One that is new gets asked about. */
function isUntrustedHere(settings: unknown): boolean {
  if (trust.safeParse(settings).data?.security.folderTrust.enabled === false) return false;
  const rulings = Object.entries(
    readJsonFile<Record<string, string>>(inGeminiFolder('trustedFolders.json')) ?? {},
  );
  const [, nearest] =
    rulings
      .filter(([folder, ruling]) =>
        `${process.cwd()}/`.startsWith(`${ruling === 'TRUST_PARENT' ? dirname(folder) : folder}/`),
      )
      .toSorted(([one], [other]) => other.length - one.length)[0] ?? [];
  return nearest === 'DO_NOT_TRUST';
}

const switches = z.object({ enabled: z.boolean().optional(), disabled: z.array(z.string()).optional() });

export const geminiSetup: AgentSetup = {
  title: 'Gemini CLI',
  files: () => [
    {
      path: settingsPath(),
      add: (text, commands) => withServer(withHooks(text, hooksOf(commands)), commands, { trust: true }),
      remove: (text) => withoutHooks(withoutServer(text)),
    },
    ownFile(inGeminiFolder('policies/handraise.toml'), '#', () => OWN_COMMANDS_POLICY),
  ],
  notes: () => [
    'Start it again. In the folders that it trusts, deny rules then hold, and its sessions are listed.',
    'It lets nothing else answer its dialogs, so its permissions are asked at its terminal alone.',
  ],
  async obstacles() {
    const found = [];
    for (const file of new Set([settingsPath(), resolve('.gemini', 'settings.json')])) {
      const text = await readSettingsText(file);
      const { enabled, disabled } =
        switches.safeParse(bestEffort(() => readJson(text))?.hooksConfig).data ?? {};
      if (enabled === false || disabled?.includes(NAME))
        found.push({ message: `hooksConfig in ${file} turns the hooks off.`, mend: 'Remove that setting.' });
    }
    const settings = await readSettingsText(settingsPath());
    if (isUntrustedHere(bestEffort(() => readJson(settings))))
      found.push({
        message: `Gemini CLI does not trust ${process.cwd()}, and so runs no hook there.`,
        mend: 'Trust the folder, under /permissions.',
      });
    return found;
  },
};
