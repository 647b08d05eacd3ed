import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Messenger } from '../../runtime/ports/messenger.js';
import { readBotToken } from '../files/bot-tokens.js';
import { defaultHome, environmentFor, type Location } from '../files/location.js';
import { runningServer, storeDigest } from '../files/running-server.js';
import { checkCanStart, ownCommand } from './programs.js';
import { bestEffort } from './system-calls.js';

const KEPT_STDERR_CHARACTERS = 500;

export function systemMessenger(location: Location): Messenger {
  const { home, store } = location;
  const flags = [
    ...(home === defaultHome() ? [] : ['--home', home]),
    // A URL may hold a password, and these commands are sent to other people's servers.
    ...(store === undefined || store.includes('://') ? [] : ['--store', store]),
  ];
  return {
    run: (command, stdin, signal) => run(location, command, stdin, signal),
    async linkTo(id) {
      const server = await runningServer(home);
      return server?.store === storeDigest(location) ? `${server.url}/#/inbox/${id}` : undefined;
    },
    commandFor: (words) => [...ownCommand(), ...words, ...flags],
    botToken: (name, config) => readBotToken(name, home, config),
  };
}

async function run(
  location: Location,
  [program = '', ...args]: readonly string[],
  stdin: string,
  signal: AbortSignal,
): Promise<void> {
  const options = { cwd: location.home, env: { ...process.env, ...environmentFor(location) } };
  checkCanStart(program, options);
  // A group of its own can be killed whole, and is out of the reach of the terminal's Ctrl-C.
  const child = spawn(program, args, { ...options, detached: true, stdio: ['pipe', 'ignore', 'pipe'] });
  await once(child, 'spawn');

  const kill = () => bestEffort(() => child.pid && process.kill(-child.pid, 'SIGKILL'));
  signal.addEventListener('abort', kill);
  if (signal.aborted) kill();
  let stderr = '';
  child.stderr
    .setEncoding('utf8')
    .on('data', (text: string) => (stderr = (stderr + text).slice(-KEPT_STDERR_CHARACTERS)));
  // The command need not read its input.
  child.stdin.on('error', () => {}).end(stdin);

  await once(child, 'exit');
  signal.removeEventListener('abort', kill);
  // All its stderr is in the pipe by now. The pipe's end is not awaited: a process that it left may hold that open.
  await nextTurn();
  child.stdin.destroy();
  child.stderr.destroy();
  if (child.exitCode === 0) return;
  const ending = child.signalCode ? `was killed by ${child.signalCode}` : `exited with ${child.exitCode}`;
  throw new Error(`The notify command ${ending}.\n${stderr}`.trim());
}
