import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../support/scratch.js';

const APP = `
import { serve } from '@hono/node-server';
import { open } from './dist/index.js';
import { createHandler } from './dist/server.js';
const [home, manner] = process.argv.slice(1);
const hr = await open({ home });
const handler = createHandler(hr, { authenticate: () => ({ by: 'ann' }) });
const stop = () => server.close(() => hr.close());
const fetch = (request) => handler(request).finally(() => manner === 'has stopped listening' && process.off('SIGTERM', stop));
const server = serve({ fetch, hostname: '127.0.0.1', port: 0 }, ({ port }) => console.log(port));
if (manner !== 'does not listen') process.once('SIGTERM', stop);
`;

test.for([
  ['waits for its responses', [0, null]],
  ['does not listen', [null, 'SIGTERM']],
  ['has stopped listening', [null, 'SIGTERM']],
])('with a stream open, SIGTERM ends an app that %s', async ([manner, ending]) => {
  const args = ['--input-type=module', '--eval', APP, scratchFolder(), manner];
  const app = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => app.kill('SIGKILL'));
  const [port] = await once(app.stdout, 'data');
  const stream = await fetch(`http://127.0.0.1:${Number.parseInt(port, 10)}/api/inbox/live`);
  expect(stream.status).toBe(200);
  const read = stream.text().catch(() => 'cut');
  app.kill('SIGTERM');
  expect(await once(app, 'exit')).toEqual(ending);
  await read;
});
