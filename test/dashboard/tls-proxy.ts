import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'node:http';
import { createServer } from 'node:https';
import { pipeline } from 'node:stream';
import { onTestFinished } from 'vitest';

const SELF_SIGNED =
  'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout -';

/** Ends TLS on loopback, as a user's own proxy would, and gives its URL. `upstream` is asked at each request. */
export async function tlsProxy(upstream) {
  const pem = execFileSync('openssl', SELF_SIGNED.split(' '), { stdio: ['ignore', 'pipe', 'ignore'] });
  const proxy = createServer({ key: pem, cert: pem }, (incoming, outgoing) => {
    const { method, url: path } = incoming;
    const headers = { ...incoming.headers, 'x-forwarded-proto': 'https' };
    const forwarded = request(upstream(), { method, path, headers, agent: false }, (answer) => {
      outgoing.writeHead(answer.statusCode, answer.headers).flushHeaders();
      pipeline(answer, outgoing, () => {});
    });
    forwarded.on('error', () => (outgoing.headersSent ? outgoing.destroy() : outgoing.writeHead(502).end()));
    incoming.pipe(forwarded);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => proxy.close().closeAllConnections());
  return `https://localhost:${proxy.address().port}`;
}
