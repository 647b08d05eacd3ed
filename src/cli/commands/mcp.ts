import { InvalidArgumentError, Option, type Command } from 'commander';
import { locate, ownCommand, schemeOf, storeOf } from '../../internal.js';
import { addBoardOption, withBoard, type BoardInvocation } from '../board/lookup.js';
import { EXIT, onStopSignal } from '../exit.js';
import { commonOptions } from '../invocation.js';
import { note, printJson, printWarning } from '../output/print.js';
import { parseDeadline, parseText, parseWait } from '../parsers.js';
import { savedLocationFlags } from '../saved-location.js';
import { folderSession, isDriven, workerSession } from '../session.js';

interface McpOptions {
  session?: string;
  conch?: string;
  board?: string;
  assignee?: string;
  printConfig?: boolean;
  wait: number;
  expiresIn?: number;
}

/** Many clients give up on a call after 60 s. */
const DEFAULT_WAIT_MS = 45_000;
/** Well within what a timer can hold. */
const LONGEST_WAIT_MS = 7 * 86_400_000;

/** What a PostgreSQL URL may leave to the environment, other than the password. */
const POSTGRES_VARIABLES = [
  'PGHOST',
  'PGPORT',
  'PGDATABASE',
  'PGUSER',
  'PGPASSFILE',
  'PGSSLMODE',
  'PGOPTIONS',
];
const PASSWORD_ADVICE = 'Put it in ~/.pgpass: most MCP clients do not pass PGPASSWORD on.';

const EPILOGUE = `
Name this command in an MCP client's settings. Its tools ask, take the conch and
work the board. None of them decides, unblocks or grants.

Most clients do not pass on HANDRAISE_HOME or HANDRAISE_STORE. Settings that
reach the same store as this terminal are printed by:
  handraise mcp --print-config`;

export function addMcp(program: Command): void {
  addBoardOption(program.command('mcp'))
    .helpGroup('Plug in an agent:')
    .description('serve tools to an MCP client, on stdin and stdout')
    .option('--session <name>', 'who asks (default: $HANDRAISE_SESSION, or one for this folder)', parseText)
    .option('--conch <name>', 'which conch (default: "default")', parseText)
    .option('--assignee <name>', "claim only this assignee's tasks", parseText)
    .option('--expires-in <duration>', "how long the human has (default: 5m, or the config's)", parseDeadline)
    .addOption(
      new Option(
        '--wait <duration>',
        "how long a call waits before it says pending; below the client's timeout",
      )
        .argParser(parseCallWait)
        .default(DEFAULT_WAIT_MS, '45s'),
    )
    .option('--print-config', "print a client's settings for this store and these options, and exit")
    .addHelpText('after', EPILOGUE)
    .action((options: McpOptions, command: Command) =>
      options.printConfig
        ? printConfig(options, command)
        : withBoard(command, (invocation) => serve(invocation, options)),
    );
}

/** A client starts its servers with only a few of the user's variables, so the settings must say all the rest. */
function printConfig(options: McpOptions, command: Command): void {
  const location = locate(commonOptions(command));
  const flags = {
    ...savedLocationFlags(location, PASSWORD_ADVICE),
    '--board': options.board ?? process.env.HANDRAISE_BOARD,
    '--session': options.session ?? workerSession(),
    '--conch': options.conch,
    '--assignee': options.assignee,
    '--expires-in': options.expiresIn && `${options.expiresIn}ms`,
    '--wait': options.wait !== DEFAULT_WAIT_MS && `${options.wait}ms`,
  };
  const words = Object.entries(flags).flatMap(([flag, value]) => (value ? [flag, value] : []));
  const [program, ...args] = [...ownCommand(process.argv[1]), 'mcp', ...words];

  const isOnServer = schemeOf(storeOf(location)) !== undefined;
  if (isOnServer && process.env.PGPASSWORD) note(`The store's password is left out. ${PASSWORD_ADVICE}`);
  const variables = Object.entries(process.env).filter(([name]) => POSTGRES_VARIABLES.includes(name));
  const env = isOnServer && variables.length > 0 ? Object.fromEntries(variables) : undefined;
  printJson({ mcpServers: { handraise: { command: program, args, env } } }, { oneLine: false });
}

async function serve({ hr, board }: BoardInvocation, options: McpOptions): Promise<number> {
  const stop = new AbortController();
  onStopSignal(() => stop.abort());
  const { serveMcp } = await import('../../integrations/mcp/serve.js');
  const { HANDRAISE_TASK: task, HANDRAISE_ATTEMPT: token } = process.env;
  if (process.stdin.isTTY)
    note('This waits for an MCP client on stdin. Add --help to see how to set one up.');
  const named = options.session ?? workerSession();
  await serveMcp(hr, {
    session: named ?? folderSession(),
    clientPid: named === undefined ? process.ppid : undefined,
    conch: options.conch,
    board,
    assignee: options.assignee,
    waitMs: options.wait,
    expiresInMs: options.expiresIn,
    givenAttempt: task && token ? await board.attempt(task, token) : undefined,
    isDriven: isDriven(),
    signal: stop.signal,
    onError: printWarning,
  });
  return EXIT.done;
}

function parseCallWait(text: string): number {
  const ms = parseWait(text);
  if (ms > LONGEST_WAIT_MS) throw new InvalidArgumentError('It can be at most 7d.');
  return ms;
}
