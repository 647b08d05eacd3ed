import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';
import { urlWith } from './support.js';

/**
 * The network between one client and the test's server, which the test can break. `wire.onSend` sees what the
 * client sends, and may return `lose` to cut the connection first, or `loseReply` to cut it once the server has answered.
 */
export async function wireTo(url) {
  const { hostname, port } = new URL(url);
  const sockets = new Set();
  let isDown = false;

  const proxy = createServer({ noDelay: true }, (client) => {
    if (isDown) return client.destroy();
    const server = connect({ host: hostname, port: Number(port || 5432), noDelay: true });
    const cut = () => [client, server].forEach((socket) => (socket.destroy(), sockets.delete(socket)));
    for (const socket of [client, server]) sockets.add(socket.on('error', cut).on('close', cut));
    let fate;
    client.on('data', (bytes) => {
      wire.sends++;
      fate = wire.onSend(bytes.toString('latin1'));
      if (fate === 'lose') cut();
      else server.write(bytes);
    });
    server.on('data', (bytes) => (fate === 'loseReply' ? cut() : client.write(bytes)));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');

  const wire = {
    url: urlWith(url, { hostname: '127.0.0.1', port: proxy.address().port }),
    sends: 0,
    onSend() {},
    /** Gives that fate to the next message that matches, and resolves as it passes. */
    next: (pattern, fate) =>
      new Promise((resolve) => {
        wire.onSend = (text) =>
          pattern.test(text) ? ((wire.onSend = () => {}), resolve(), fate) : undefined;
      }),
    cut: () => sockets.forEach((socket) => socket.destroy()),
    down: () => ((isDown = true), wire.cut()),
    up: () => (isDown = false),
  };
  onTestFinished(() => (wire.down(), void proxy.close()));
  return wire;
}
