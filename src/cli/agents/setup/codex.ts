import { hash } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parse, stringify } from 'smol-toml';
import * as z from 'zod';
import { codexFolder } from '../../../integrations/coding-agents/codex.js';
import { bestEffort, toError } from '../../../internal.js';
import { readSettingsText } from '../../hook/settings-file.js';
import { QUICK_HOOK_SECONDS, WAITING_HOOK_SECONDS } from '../hook-timeouts.js';
import type { AgentSetup, Commands } from './agent-setup.js';
import { ourHooks, requirePlainJson, SERVER_MARK, withHooks, withoutHooks } from './json-settings.js';

const hooksPath = () => resolve(codexFolder(), 'hooks.json');
const configPath = () => resolve(codexFolder(), 'config.toml');

/** The most that Codex allows a hook at an interrupt or at the end. */
const LAST_HOOK_SECONDS = 3;

function hooksOf(commands: Commands) {
  const command = commands.line;
  const quick = { command, timeout: QUICK_HOOK_SECONDS };
  const waiting = { command, timeout: WAITING_HOOK_SECONDS, statusMessage: 'Asking in the handraise inbox' };
  const last = { command, timeout: LAST_HOOK_SECONDS };
  return {
    SessionStart: quick,
    UserPromptSubmit: quick,
    PreToolUse: quick,
    PermissionRequest: waiting,
    PostToolUse: { ...quick, command: commands.lineIfMarked(command) },
    Stop: { command, timeout: WAITING_HOOK_SECONDS },
    Interrupt: last,
    SessionEnd: last,
  };
}

const TRUST = 'Start codex, and trust the hooks when it asks, or under /hooks.';

export const codexSetup: AgentSetup = {
  title: 'Codex',
  files: () => [
    {
      path: hooksPath(),
      add: (text, commands) => withHooks(requirePlainJson(text), hooksOf(commands)),
      remove: withoutHooks,
    },
    { path: configPath(), add: withServer, remove: withoutServer },
  ],
  notes: () => [
    'Once it trusts the hooks, its permissions and questions can be answered at its terminal or in the inbox.',
  ],
  async obstacles() {
    const { features, hooks } = readConfig(await readSettingsText(configPath()));
    if ((features?.hooks ?? features?.codex_hooks) === false)
      return [
        { message: `features.hooks in ${configPath()} turns the hooks off.`, mend: 'Remove that setting.' },
      ];
    const files = [hooksPath(), bestEffort(() => realpathSync(hooksPath()))];
    const skipped = ourHooks(await readSettingsText(hooksPath())).filter(({ event, group, index, hook }) => {
      const name = event.replaceAll(/(?<=.)[A-Z]/g, '_$&').toLowerCase();
      const states = files.map((file) => hooks?.state?.[`${file}:${name}:${group}:${index}`]);
      return !states.some(
        (state) => state?.enabled !== false && state?.trusted_hash === trustHashOf(name, hook),
      );
    });
    const events = skipped.map(({ event }) => event).join(', ');
    return events
      ? [
          {
            message: `Codex skips hooks that are not trusted or are turned off, and the deny rules with them: ${events}.`,
            mend: TRUST,
          },
        ]
      : [];
  },
};

/** What Codex stores when its user trusts a hook. It is only ever compared: trusting is the user's own act. */
function trustHashOf(event: string, hook: object): string {
  const sorted = Object.entries({ async: false, ...hook }).toSorted(([one], [other]) =>
    one < other ? -1 : 1,
  );
  return `sha256:${hash('sha256', JSON.stringify({ event_name: event, hooks: [Object.fromEntries(sorted)] }))}`;
}

const table = z.record(z.string(), z.unknown());
const config = z.looseObject({
  features: table.optional(),
  hooks: z.looseObject({ state: z.record(z.string(), table).optional() }).optional(),
  mcp_servers: z.record(z.string(), z.looseObject({ env: table.optional() })).optional(),
});

function readConfig(text: string): z.output<typeof config> {
  try {
    return config.parse(
      structuredClone(parse(text.replace(/^\ufeff/, ''), { integersAsBigInt: 'asNeeded' })),
    );
  } catch (error) {
    throw new SyntaxError(
      error instanceof z.ZodError ? z.prettifyError(error) : toError(error).message.split('\n')[0],
    );
  }
}

/** Codex passes a server no variables but these, by which a worker's server finds its task. */
const WORKER_VARIABLES = ['BOARD', 'TASK', 'ATTEMPT', 'SESSION'].map((name) => `HANDRAISE_${name}`);

/** Each of our tables, with its keys and the blank line before it. No library writes TOML back with its comments. */
const OUR_TABLES = /(?:^\r?\n)?^\[mcp_servers\.handraise[.\]].*(?:\r?\n|$)(?:^[ \t]*[^\s#[].*(?:\r?\n|$))*/gm;

function withServer(text: string, { agent, mcp: [command, ...args] }: Commands): string {
  const handraise = {
    command,
    args,
    env_vars: WORKER_VARIABLES,
    default_tools_approval_mode: 'approve',
    env: { [SERVER_MARK]: agent },
  };
  const there = readConfig(text).mcp_servers?.handraise;
  // A server of that name which the user has set up stays as it is.
  if (there && (isDeepStrictEqual(there, handraise) || !there.env?.[SERVER_MARK])) return text;
  const rest = withoutServer(text);
  const newline = rest.includes('\r\n') ? '\r\n' : '\n';
  const tables = stringify({ mcp_servers: { handraise } }).trim();
  // A file that ends with no line break still does, which is how removing the tables knows to give it back so.
  const added = rest === '' ? `${tables}\n` : rest.endsWith('\n') ? `\n${tables}\n` : `\n\n${tables}`;
  return checked(text, rest + added.replaceAll('\n', newline), true);
}

function withoutServer(text: string): string {
  if (!readConfig(text).mcp_servers?.handraise?.env?.[SERVER_MARK]) return text;
  const rest = text.replaceAll(OUR_TABLES, '');
  return checked(text, text.endsWith('\n') ? rest : rest.replace(/\r?\n$/, ''), false);
}

function checked(before: string, after: string, hasServer: boolean): string {
  const others = (text: string) => {
    const { mcp_servers: { handraise, ...servers } = {}, ...rest } = readConfig(text);
    return { rest, servers, hasServer: handraise !== undefined };
  };
  if (
    isDeepStrictEqual(
      bestEffort(() => others(after)),
      { ...others(before), hasServer },
    )
  )
    return after;
  throw new SyntaxError(
    'mcp_servers is laid out in a way that cannot be edited. Give each server a table of its own',
  );
}
