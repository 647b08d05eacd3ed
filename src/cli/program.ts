import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { visible } from '../internal.js';
import { addActor } from './commands/actor.js';
import { addAgents } from './commands/agents.js';
import { addAnswers } from './commands/answers.js';
import { addAsk } from './commands/ask.js';
import { addAudit } from './commands/audit.js';
import { addChat } from './commands/chat.js';
import { addBackup } from './commands/backup.js';
import { addConch } from './commands/conch.js';
import { addData } from './commands/data.js';
import { addGrants } from './commands/grants.js';
import { addHook } from './commands/hook.js';
import { addInbox } from './commands/inbox.js';
import { addLog } from './commands/log.js';
import { addMcp } from './commands/mcp.js';
import { addPeople } from './commands/people.js';
import { addPrompts } from './commands/prompts.js';
import { addRun } from './commands/run.js';
import { addServe } from './commands/serve.js';
import { addTask } from './commands/task.js';
import { addWork } from './commands/work.js';
import { addCommonOptions } from './invocation.js';

/** In the order of the help. Every one is loaded at each start, so it imports what is heavy in its action. */
const COMMAND_GROUPS: ((program: Command) => void)[] = [
  addAsk,
  addRun,
  addInbox,
  addServe,
  addAnswers,
  addPeople,
  addChat,
  addConch,
  addTask,
  addWork,
  addAgents,
  addHook,
  addMcp,
  addPrompts,
  addGrants,
  addActor,
  addAudit,
  addLog,
  addBackup,
  addData,
];

const EPILOGUE = `
Try it:
  handraise run -- git push    in one terminal: asks, and waits
  handraise inbox              in another: answers

Exit codes:
  0 done, 1 refused or failed, 2 wrong usage, 77 denied,
  124 timed out or expired, 125 outcome unknown, 130 cancelled`;

/** Commander quotes the word that it refuses, and a store's URL may hold a password. */
const withoutUrls = (text: string) => text.replaceAll(/postgres(ql)?:.*(?=')/gi, 'postgres://…');

export function createProgram(): Command {
  const program = new Command('handraise')
    .description('Ask a human, wait for the answer, and run what was approved at most once.')
    .version(manifest.version, '-V, --version', 'show the version')
    .helpOption('-h, --help', 'show this help')
    .helpCommand(false)
    .addHelpText('after', EPILOGUE)
    // Otherwise `run` would lose its command's --json to ours.
    .enablePositionalOptions()
    .configureOutput({
      outputError: (text, write) => write(withoutUrls(text).split('\n').map(visible).join('\n')),
    })
    .showHelpAfterError('Add --help to see the usage.')
    .exitOverride();
  for (const addGroup of COMMAND_GROUPS) addGroup(program);
  addHelpCommands(program);
  addCommonOptions(program);
  return program;
}

function addHelpCommands(command: Command): void {
  if (command.commands.length === 0) return;
  command.commands.forEach(addHelpCommands);
  command.commandsGroup('Help:').helpCommand('help [command]', 'show the help of a command');
}
