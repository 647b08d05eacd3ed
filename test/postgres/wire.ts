import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { urlWith } from './support.js';

/**
 * The network between one client and the test's server, which the test can break. The fate of a message is
 * `lose` (it never arrives), `loseReply` (its answer never does) or `freeze` (only half of it is ever sent).
 */
export async function wireTo(url) {
  let target = new URL(url);
  const sockets = new Set();
  const muted = new WeakSet();
  let isDown = false;

  const proxy = createServer({ noDelay: true }, (client) => {
    if (isDown) return client.destroy();
    wire.connections++;
    const server = connect({ host: target.hostname, port: Number(target.port || 5432), noDelay: true });
    const cut = () => [client, server].forEach((socket) => (socket.destroy(), sockets.delete(socket)));
    for (const socket of [client, server]) sockets.add(socket.on('error', cut).on('close', cut));
    let fate;
    client.on('data', (bytes) => {
      if (fate === 'freeze' || fate === 'loseReply' || muted.has(client)) return;
      const text = bytes.toString('latin1');
      wire.sent.push(text);
      fate = wire.onSend(text);
      if (fate === 'lose') cut();
      else server.write(fate === 'freeze' ? bytes.subarray(0, bytes.length / 2) : bytes);
    });
    server.on('data', (bytes) => (fate === 'loseReply' ? cut() : client.write(bytes)));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');

  const wire = {
    url: urlWith(url, { hostname: '127.0.0.1', port: proxy.address().port }),
    sent: [],
    connections: 0,
    /** For the connections from now on. */
    leadTo: (other) => (target = new URL(other)),
    hasSent: (pattern) => wire.sent.some((text) => pattern.test(text)),
    onSend() {},
    /** Gives that fate to the next message that matches, and resolves as it passes. */
    next: (pattern, fate) =>
      new Promise((resolve) => {
        wire.onSend = (text) =>
          pattern.test(text) ? ((wire.onSend = () => {}), resolve(), fate) : undefined;
      }),
    cut: () => sockets.forEach((socket) => socket.destroy()),
    /** The connections so far stay open, and nothing that is sent on them arrives. */
    mute: () => sockets.forEach((socket) => muted.add(socket)),
    refuse: () => (isDown = true),
    down: () => (wire.refuse(), wire.cut()),
    up: () => (isDown = false),
  };
  onTestFinished(() => (wire.down(), void proxy.close()));
  return wire;
}

const PACKET_BYTES = 32 * 1024;

/** A link that carries so much a second each way. Like a router, it queues whatever it is given. */
export async function slowLinkTo(url, bytesPerSecond) {
  const { hostname, port } = new URL(url);
  const sockets = [];

  function carry(from, to) {
    let queue = Promise.resolve();
    from.on('data', (bytes) => {
      for (let start = 0; start < bytes.length; start += PACKET_BYTES) {
        const packet = bytes.subarray(start, start + PACKET_BYTES);
        queue = queue.then(async () => {
          if (to.destroyed) return;
          await sleep((1000 * packet.length) / bytesPerSecond);
          link.carried += packet.length;
          to.write(packet);
        });
      }
    });
    sockets.push(from.on('error', () => {}).on('close', () => void queue.then(() => to.destroy())));
  }

  const proxy = createServer({ noDelay: true }, (client) => {
    const server = connect({ host: hostname, port: Number(port || 5432), noDelay: true });
    carry(client, server);
    carry(server, client);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => (sockets.forEach((socket) => socket.destroy()), void proxy.close()));
  const link = { url: urlWith(url, { hostname: '127.0.0.1', port: proxy.address().port }), carried: 0 };
  return link;
}
