import { CALLS_VARIABLE, requireHuman } from '../internal.js';
import { startServer, type Start } from '../server/start.js';
import { tokenPath } from '../server/tokens.js';
import { EXIT } from './exit-code.js';
import type { Invocation } from './invocation.js';
import { note, print, printJson } from './output.js';
import { onStopSignal } from './signals.js';
import { whileNotifying } from './while-notifying.js';

export interface ServeFlags {
  port: number;
  host: string;
  publicUrl?: URL;
  inspect?: boolean;
}

export async function serve(invocation: Invocation, flags: ServeFlags): Promise<number> {
  // A call of any store counts: the tokens are the home's, whichever store this command names.
  requireHuman({ isInsideGuardedCommand: Boolean(process.env[CALLS_VARIABLE]) }, 'serve');

  // First, so that a missing package stops the start before anything is served.
  const inspector = flags.inspect ? await inspect(invocation) : undefined;
  try {
    return await serveUntilStopped(invocation, flags, inspector?.url);
  } finally {
    await inspector?.stop();
  }
}

async function inspect({ hr }: Invocation) {
  const { startInspector } = await import('../integrations/inspect/index.js');
  return startInspector(hr, { onWarning: ({ message }) => note(`Warning: ${message}`) });
}

async function serveUntilStopped(
  invocation: Invocation,
  { port, host, publicUrl }: ServeFlags,
  inspectorLink?: string,
): Promise<number> {
  const { hr, location } = invocation;
  let giveSignalsBack = () => {};
  const stopped = new Promise((resolve) => (giveSignalsBack = onStopSignal(resolve)));
  const warn = (fault: Error) => note(...`Warning: ${fault.stack ?? fault.message}`.split('\n'));
  const server = await startServer({ hr, location, port, host, publicUrl, warn });
  sayWhere(invocation, server, server.status === 'started' ? inspectorLink : undefined);
  if (server.status === 'alreadyRunning') return EXIT.done;

  // Only now, so that what was raised earlier goes out with a link.
  await whileNotifying(hr, async () => {
    await stopped;
    // A second signal then ends the process at once.
    giveSignalsBack();
  });
  await server.close();
  return EXIT.done;
}

function sayWhere({ location, json }: Invocation, server: Start, inspectorLink?: string): void {
  const { status, url, localUrl, tokens } = server;
  const linkTo = (base: string) => `${base}/#token=${tokens.human}`;
  const agentTokenFile = tokenPath(location.home, 'agent');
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
    [`Dashboard:  ${linkTo(url)}`],
    ...(url === localUrl ? [] : [[`From here:  ${linkTo(localUrl)}`]]),
    [`For agents: ${url}/api, with the token in ${agentTokenFile}`],
    ...(inspectorLink ? [[`Inspector:  ${inspectorLink} (its page comes from stately.ai)`]] : []),
  ]);
}
