import { InvalidArgumentError, Option, type Command } from 'commander';
import { locate } from '../../internal.js';
import { blockOnFailure } from '../exit.js';
import { LONGEST_WAIT_MS, type HookOptions } from '../hook/hook-options.js';
import type { InstallOptions } from '../hook/install.js';
import { commonOptions } from '../invocation.js';
import { parseDeadline, parseText } from '../parsers.js';

const EPILOGUE = `
Claude Code runs this before each tool call, with the call on stdin. It prints
allow or deny, and on any fault it exits with 2, which blocks the call.

Set it up with:
  handraise hook install`;

export function addHook(program: Command): void {
  const hook = addHookOptions(program.command('hook'), '10m')
    .helpGroup('Plug in an agent:')
    .description("put Claude Code's tool calls to the rules and the inbox")
    .addHelpText('after', EPILOGUE)
    .action(async (options: HookOptions, command: Command) => {
      // `startHook` takes the usual line. This is for the others, such as `--home=FOLDER hook`.
      blockOnFailure();
      const { answerPreToolUse } = await import('../hook/pre-tool-use.js');
      await answerPreToolUse(locate(commonOptions(command)), options);
    });

  addHookOptions(hook.command('install'), '1h')
    .description("add the hook to Claude Code's settings, and keep all else in them")
    .addOption(scopeOption())
    .option('--matcher <pattern>', "which tools, as in 'Bash|Edit|mcp__billing__.*'", parseMatcher, '*')
    .action(async (options: InstallOptions, command: Command) => {
      const { install } = await import('../hook/install.js');
      const { json = false, ...where } = commonOptions(command);
      await install(locate(where), { ...hook.opts<HookOptions>(), ...options }, json);
    });

  hook
    .command('uninstall')
    .description('take the hook out again')
    .addOption(scopeOption())
    .action(async ({ scope }: Pick<InstallOptions, 'scope'>, command: Command) => {
      const { uninstall } = await import('../hook/install.js');
      await uninstall(scope, commonOptions(command).json ?? false);
    });
}

function addHookOptions(command: Command, defaultTimeout: string): Command {
  return command
    .option('--session <name>', "who asks (default: $HANDRAISE_SESSION, or Claude Code's session)", parseText)
    .option('--expires-in <duration>', "how long the human has (default: 5m, or the config's)", parseHookWait)
    .option(
      '--timeout <duration>',
      `Claude Code's timeout for the hook, which denies before it (default: ${defaultTimeout})`,
      parseHookWait,
    );
}

function scopeOption(): Option {
  return new Option('--scope <scope>', "whose settings: this folder's, your own for this folder, or your own")
    .choices(['project', 'local', 'user'])
    .default('project');
}

function parseHookWait(text: string): number {
  const ms = parseDeadline(text);
  if (ms > LONGEST_WAIT_MS) throw new InvalidArgumentError('It can be at most 7d.');
  return ms;
}

/** A matcher that matches nothing guards nothing, and the host does not say so. */
function parseMatcher(text: string): string {
  const server = text.split('|').find((name) => /^mcp__(?:(?!__)[\w-])+(?:__)?$/.test(name));
  if (server) throw new InvalidArgumentError(`For a server's tools, write ${server.replace(/__$/, '')}__.*`);
  if (/^\w+\((?!\?).*[ :/].*\)$/.test(text))
    throw new InvalidArgumentError("It matches only a tool's name, such as Bash. Rules match the input.");
  try {
    if (text !== '*') new RegExp(text);
  } catch {
    throw new InvalidArgumentError('It must be *, or a regular expression such as Bash|Edit.');
  }
  return parseText(text);
}
