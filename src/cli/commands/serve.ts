import { InvalidArgumentError, type Command } from 'commander';
import { withRuntime } from '../invocation.js';
import { parseCount, parseText } from '../parsers.js';
import type { ServeFlags } from '../serve.js';

const EPILOGUE = `
The link that it prints holds the human's token: whoever has it can approve.
Agents get the token in the home's agent.token, which cannot.

Examples:
  handraise serve
  handraise serve --public-url https://laptop.example.net/handraise`;

export function addServe(program: Command): void {
  program
    .command('serve')
    .helpGroup('Answer:')
    .description('serve the dashboard and the HTTP API')
    .option('--port <number>', 'the port, or 0 for any that is free', parsePort, 4263)
    .option('--host <address>', 'the address to listen on', parseText, '127.0.0.1')
    .option('--public-url <url>', 'where your own tunnel or proxy shows it', parsePublicUrl)
    .option('--inspect', "also feed Stately's inspector, on 127.0.0.1 alone; its page comes from stately.ai")
    .addHelpText('after', EPILOGUE)
    .action((flags: ServeFlags, command: Command) =>
      withRuntime(command, async (invocation) => (await import('../serve.js')).serve(invocation, flags)),
    );
}

function parsePort(text: string): number {
  const port = parseCount(text);
  if (port > 65_535) throw new InvalidArgumentError('It must be 65535 or less.');
  return port;
}

function parsePublicUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new InvalidArgumentError('It must start with https:// or http://.');
  if (url.href !== url.origin + url.pathname)
    throw new InvalidArgumentError('It may have a path, but no password, query or fragment.');
  if (!/^(\/[\w.~-]+)*\/?$/.test(url.pathname) || /^\/api(\/|$)/.test(url.pathname))
    throw new InvalidArgumentError(
      'Its path must be plain words, such as /handraise, and not start with /api.',
    );
  return url;
}
