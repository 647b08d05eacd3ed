import { once } from 'node:events';
import { createServer } from 'node:http';
import { isIPv6 } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { HandraiseError } from '../index.js';
import { toError } from '../internal.js';
import { createOwnServer, type OwnServerOptions } from './own-server.js';

/** Each stream and each long poll holds a connection. */
const MOST_CONNECTIONS = 2000;

export interface Listener {
  /** How this machine reaches it, with no slash at the end. */
  url: string;
  isLoopback: boolean;
  /** Cuts the streams and polls that are open. Their clients come back with a cursor, an id or a key. */
  close: () => Promise<void>;
}

export async function listen(options: OwnServerOptions & { port: number }): Promise<Listener> {
  const { host, port } = options;
  const handle = getRequestListener(createOwnServer(options).fetch, {
    overrideGlobalObjects: false,
    // The request never reached the app, as when its Host is no host.
    errorHandler: (error) =>
      Response.json(
        { error: { code: 'invalid_argument', message: toError(error).message } },
        { status: 400 },
      ),
  });
  const server = createServer((request, response) => void handle(request, response));
  server.maxConnections = MOST_CONNECTIONS;
  await once(server.listen(port, host), 'listening').catch((cause: NodeJS.ErrnoException) => {
    const why =
      cause.code === 'EADDRINUSE'
        ? 'another program has that port. Choose another with --port, or --port 0 for any that is free.'
        : `${cause.message}. Check --host and --port.`;
    throw new HandraiseError('cannot_start', `Cannot listen on ${host}, port ${port}: ${why}`, { cause });
  });
  server.on('error', options.warn);

  const bound = server.address();
  if (typeof bound !== 'object' || !bound) throw new Error('A TCP server has no port.');
  const address = ['0.0.0.0', '::'].includes(bound.address) ? '127.0.0.1' : bound.address;
  return {
    url: `http://${isIPv6(address) ? `[${address}]` : address}:${bound.port}`,
    isLoopback: bound.address === '::1' || bound.address.startsWith('127.'),
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
