import { InvalidArgumentError, type Command } from 'commander';
import type { Handraise } from '../../index.js';
import { CALLS_VARIABLE, requireHuman, visibleJson } from '../../internal.js';
import type { StartResult } from '../../server/start.js';
import { EXIT, onStopSignal } from '../exit.js';
import { whileNotifying, withRuntime, type Invocation } from '../invocation.js';
import { note, print, printJson, printWarning } from '../output/print.js';
import { DEFAULT_PORT, parseCount, parsePublicUrl, parseText } from '../parsers.js';

const EPILOGUE = `
The link that it prints holds the shared token: whoever has it can approve
what names no approvers. "handraise people add" gives a person their own link.
Agents get the token in the home's agent.token, which cannot approve.
HANDRAISE_HUMAN_TOKEN and HANDRAISE_AGENT_TOKEN take the place of the files,
and HANDRAISE_METRICS_TOKEN opens /metrics alone. /healthz needs no token.

Examples:
  handraise serve
  handraise serve --public-url https://laptop.example.net/handraise`;

export function addServe(program: Command): void {
  program
    .command('serve')
    .helpGroup('Answer:')
    .description('serve the dashboard and the HTTP API')
    .option('--port <number>', 'the port, or 0 for any that is free', parsePort, DEFAULT_PORT)
    .option('--host <address>', 'the address to listen on', parseText, '127.0.0.1')
    .option('--public-url <url>', 'where your own tunnel or proxy shows it', parsePublicUrl)
    .option('--log-requests', 'write a line of JSON to stderr for each request')
    .option('--inspect', "also feed Stately's inspector, on 127.0.0.1 alone; its page comes from stately.ai")
    .addHelpText('after', EPILOGUE)
    .action((flags: ServeFlags, command: Command) =>
      withRuntime(command, (invocation) => serve(invocation, flags)),
    );
}

function parsePort(text: string): number {
  const port = parseCount(text);
  if (port > 65_535) throw new InvalidArgumentError('It must be 65535 or less.');
  return port;
}

interface ServeFlags {
  port: number;
  host: string;
  publicUrl?: URL;
  logRequests?: boolean;
  inspect?: boolean;
}

async function serve(invocation: Invocation, flags: ServeFlags): Promise<number> {
  const library = await import('../library.js');
  const { operator } = library.Handraise.settingsOf(invocation.hr);
  // A call of any store counts: the tokens are the home's, whichever store this command names.
  requireHuman({ isAgent: operator.isAgent || Boolean(process.env[CALLS_VARIABLE]) }, 'serve');

  // First, so that a missing package stops the start before anything is served.
  const inspector = flags.inspect ? await inspect(invocation.hr) : undefined;
  try {
    return await serveUntilStopped(invocation, flags, inspector?.url);
  } finally {
    await inspector?.stop();
  }
}

async function inspect(hr: Handraise) {
  const { startInspector } = await import('../../integrations/inspect/index.js');
  return startInspector(hr, { onWarning: printWarning });
}

async function serveUntilStopped(
  invocation: Invocation,
  { port, host, publicUrl, logRequests }: ServeFlags,
  inspectorLink?: string,
): Promise<number> {
  const { hr, location } = invocation;
  const { startServer } = await import('../../server/start.js');
  let releaseSignals = () => {};
  const stopped = new Promise((resolve) => (releaseSignals = onStopSignal(resolve)));
  const warn = (fault: Error) => note(...`Warning: ${fault.stack ?? fault.message}`.split('\n'));
  const log = logRequests
    ? (request: object) => process.stderr.write(`${visibleJson(JSON.stringify(request))}\n`)
    : undefined;
  const server = await startServer({ hr, location, port, host, publicUrl, warn, log });
  const { TOKEN_VARIABLES } = await import('../../server/tokens.js');
  // The `notify` command would inherit them.
  for (const name of Object.values(TOKEN_VARIABLES)) delete process.env[name];
  printLinks(invocation, server, server.status === 'started' ? inspectorLink : undefined);
  if (server.status === 'alreadyRunning') return EXIT.done;

  // Only now, so that what was raised earlier goes out with a link.
  await whileNotifying(hr, async () => {
    await stopped;
    // A second signal then ends the process at once.
    releaseSignals();
  });
  await server.close();
  return EXIT.done;
}

function printLinks({ json }: Invocation, server: StartResult, inspectorLink?: string): void {
  const { status, url, localUrl, humanToken, agentTokenFile, tokenVariables: variables } = server;
  const linkTo = (base: string) => (humanToken ? `${base}/#token=${humanToken}` : `${base}/`);
  if (server.status === 'alreadyRunning')
    note(`Process ${server.pid} already serves this home. To change its options, stop it first.`);
  else if (!server.isLoopback) {
    note(
      'Warning: other machines can reach this port, and plain HTTP shows the tokens to the network.',
      'Prefer the default --host, behind a tunnel or proxy with TLS that --public-url names.',
    );
  }
  if (json)
    return printJson(
      { status, url, localUrl, link: linkTo(url), agentTokenFile, inspectorLink },
      { oneLine: true },
    );
  print([
    [`Dashboard:  ${linkTo(url)}${variables.human ? ` (sign in with the token in ${variables.human})` : ''}`],
    ...(url === localUrl ? [] : [[`From here:  ${linkTo(localUrl)}`]]),
    [`For agents: ${url}/api, with the token in ${agentTokenFile ?? variables.agent}`],
    ...(inspectorLink ? [[`Inspector:  ${inspectorLink} (its page comes from stately.ai)`]] : []),
  ]);
}
