import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, STATUS_CODES, type IncomingMessage } from 'node:http';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { WebSocketServer, type WebSocket } from 'ws';
import { HandraiseError } from '../../index.js';
import type { Viewer } from './feed.js';
import { PAGE, PAGE_HEADERS } from './page.js';

const LOOPBACK = '127.0.0.1';
const MOST_VIEWERS = 8;
const MOST_CONNECTIONS = 100;

export interface ViewerListener {
  url: string;
  socketUrl: string;
  close(): Promise<void>;
}

/** In place of the package's own server, which listens on every interface and lets anyone in. */
export async function listenForViewers(
  port: number,
  warn: (error: unknown) => void,
  onViewer: (viewer: Viewer) => void,
): Promise<ViewerListener> {
  const secret = randomBytes(32).toString('base64url');
  const socketPath = `/feed?secret=${secret}`;
  // A viewer has nothing to say.
  const sockets = new WebSocketServer({ noServer: true, maxPayload: 1024 });

  const server = createServer((request, response) => {
    const refusal = !isOwnSite(request) ? 403 : request.url === '/' ? undefined : 404;
    if (refusal) response.writeHead(refusal).end(STATUS_CODES[refusal]);
    else response.writeHead(200, PAGE_HEADERS).end(PAGE);
  });
  server.on('upgrade', (request, socket, head) => {
    const refuse = (status: number) =>
      void socket
        .on('error', () => {})
        .end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`, () =>
          socket.destroy(),
        );
    if (!isOwnSite(request)) return refuse(403);
    if (!isSameSecret(request.url ?? '', socketPath)) return refuse(401);
    if (sockets.clients.size >= MOST_VIEWERS) return refuse(503);
    sockets.handleUpgrade(request, socket, head, (client) => onViewer(viewerOf(client)));
  });
  server.maxConnections = MOST_CONNECTIONS;
  await once(server.listen(port, LOOPBACK), 'listening').catch((cause: Error) => {
    const message = `The inspector cannot listen on port ${port}: ${cause.message}.`;
    throw new HandraiseError('cannot_start', message, { cause });
  });
  server.on('error', warn);

  const bound = server.address();
  if (typeof bound !== 'object' || !bound) throw new Error('A TCP server has no port.');
  return {
    url: `http://${bound.address}:${bound.port}/#${secret}`,
    socketUrl: `ws://${bound.address}:${bound.port}${socketPath}`,
    async close() {
      server.close().closeAllConnections();
      for (const client of sockets.clients) client.terminate();
      await once(server, 'close');
    },
  };
}

/** Any page may open a WebSocket to this machine, or point its own name at it. Any port will do, for `ssh -L`. */
function isOwnSite({ headers: { host = '', origin } }: IncomingMessage): boolean {
  return (
    /^(127\.0\.0\.1|localhost)(:\d+)?$/i.test(host) && (origin === undefined || origin === `http://${host}`)
  );
}

function isSameSecret(given: string, expected: string): boolean {
  const [one, other] = [Buffer.from(given), Buffer.from(expected)];
  return one.length === other.length && timingSafeEqual(one, other);
}

function viewerOf(client: WebSocket): Viewer {
  const gone = new AbortController();
  const drop = () => {
    gone.abort();
    client.terminate();
  };
  client.on('close', drop).on('error', drop);
  return {
    gone: gone.signal,
    drop,
    async send(text) {
      await new Promise((taken) => client.send(text, taken));
      // A write to loopback may finish at once, and a long list of actors must not hold up the event loop.
      await nextTurn();
    },
  };
}
