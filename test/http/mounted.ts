import { once } from 'node:events';
import { createServer } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { onTestFinished } from 'vitest';
import { createHandler } from '../../src/server/index.js';
import { openRuntime } from '../support/runtime.js';

/** An app with two tenants and a sign-in by cookie, into which `create` mounts the handler. */
export async function mounted({ create = createHandler, runtime = openRuntime, config, ...options } = {}) {
  const opened = await runtime({ config: config ?? { prompts: { tenantSeparator: '/' } } });
  const users = new Map([
    ['ann', { by: 'ann', groups: ['acme'], email: 'ann@acme.test' }],
    ['gus', { by: 'gus', groups: ['globex'] }],
  ]);
  const authenticate = ({ headers }) => users.get(/user=(\w+)/.exec(headers.get('Cookie'))?.[1]);
  const handler = create(opened.hr, { authenticate, ...options });
  const send = (url, { as = 'ann', headers, ...init } = {}) =>
    handler(
      new Request(new URL(url, 'http://app.test'), {
        ...init,
        headers: { Cookie: `user=${as}`, ...headers },
      }),
    );
  const ask = (session, title) => opened.hr.session(session).raise({ title });
  return { ...opened, users, handler, send, ask };
}

export async function onPort(fetch) {
  const listener = getRequestListener(fetch, { overrideGlobalObjects: false });
  const server = createServer((request, response) => void listener(request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { server, url: `http://127.0.0.1:${server.address().port}` };
}
