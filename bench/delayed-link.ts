import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';

/** Gives `work` a URL for the same server, by which each round trip takes that much longer. */
export async function withDelay<T>(url: string, roundTripMs: number, work: (url: string) => Promise<T>) {
  const far = new URL(url);
  const { hostname: host, port } = far;
  const sockets: Socket[] = [];
  const carry = (from: Socket, to: Socket, delayMs: number) => {
    from.on('data', (bytes) => setTimeout(() => to.write(bytes), delayMs));
    sockets.push(from.on('error', () => {}).on('close', () => setTimeout(() => to.destroy(), delayMs)));
  };
  const link = createServer({ noDelay: true }, (client) => {
    const server = connect({ host, port: Number(port), noDelay: true });
    // Timers count in whole milliseconds.
    carry(client, server, Math.floor(roundTripMs / 2));
    carry(server, client, Math.ceil(roundTripMs / 2));
  });
  await once(link.listen(0, '127.0.0.1'), 'listening');
  const address = link.address();
  if (typeof address === 'object' && address) far.port = String(address.port);
  try {
    return await work(far.href);
  } finally {
    link.close();
    for (const socket of sockets) socket.destroy();
  }
}
