import { InvalidArgumentError, Option, type Command } from 'commander';
import { addBoardOption, withBoard, type BoardInvocation } from '../board/lookup.js';
import { EXIT, onStopSignal } from '../exit.js';
import { note, printWarning } from '../output/print.js';
import { parseDeadline, parseText, parseWait } from '../parsers.js';
import { folderSession, workerSession } from '../session.js';

interface McpOptions {
  session?: string;
  conch?: string;
  assignee?: string;
  wait: number;
  expiresIn?: number;
}

/** Many clients give up on a call after 60 s. */
const DEFAULT_WAIT_MS = 45_000;
/** Well within what a timer can hold. */
const LONGEST_WAIT_MS = 7 * 86_400_000;

const EPILOGUE = `
Name this command in an MCP client's settings. Its tools ask, take the conch and
work the board. None of them decides, unblocks or grants.

Example:
  claude mcp add handraise -- handraise mcp`;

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
    .addHelpText('after', EPILOGUE)
    .action((options: McpOptions, command: Command) =>
      withBoard(command, (invocation) => serve(invocation, options)),
    );
}

async function serve({ hr, board }: BoardInvocation, options: McpOptions): Promise<number> {
  const stop = new AbortController();
  onStopSignal(() => stop.abort());
  const { serveMcp } = await import('../../integrations/mcp/serve.js');
  const { HANDRAISE_TASK: task, HANDRAISE_ATTEMPT: token } = process.env;
  if (process.stdin.isTTY)
    note('This waits for an MCP client on stdin. Add --help to see how to set one up.');
  await serveMcp(hr, {
    session: options.session ?? workerSession() ?? folderSession(),
    conch: options.conch,
    board,
    assignee: options.assignee,
    waitMs: options.wait,
    expiresInMs: options.expiresIn,
    givenAttempt: task && token ? await board.attempt(task, token) : undefined,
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
