import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { json } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { expect, inject, onTestFailed, onTestFinished } from 'vitest';
import { freePort } from '../../scripts/free-port.js';
import { scratchFolder } from '../support/scratch.js';

/** Two instances of the built app on one PostgreSQL store, behind a load balancer, with a payment provider. */
export async function deploy() {
  const store = `${String(inject('postgres'))}?namespace=${randomUUID()}`;
  const provider = await paymentProvider();
  const instances = await Promise.all(
    ['a', 'b'].map((name) =>
      instanceWith({ HANDRAISE_STORE: store, PAYMENTS_URL: `${provider.url}/${name}` }, name),
    ),
  );
  await Promise.all(instances.map((instance) => instance.start()));
  return {
    ...(await loadBalancer(instances)),
    instances,
    provider,
    /** How often the model was given a message with these words, by any instance. */
    modelCalls: (words) =>
      instances
        .flatMap(({ output }) => output.split('\n'))
        .filter((line) => line.startsWith('The model reads') && line.includes(words)).length,
    /** The state of each prompt, oldest first. */
    states: async () => {
      const installed = pathToFileURL(join(inject('app'), 'node_modules/handraise/dist/index.js'));
      const hr = await (await import(installed.href)).open({ home: scratchFolder(), store });
      return (await hr.prompts.list().finally(() => hr.close())).map(({ state }) => state);
    },
  };
}

/** `next start`, with only this environment. It can be started again on the same port. */
export async function instanceWith(given, name = 'only') {
  const home = scratchFolder();
  const port = await freePort();
  const env = { PATH: process.env.PATH, HOME: home, HANDRAISE_HOME: home, NEXT_TELEMETRY_DISABLED: '1' };
  let child;
  let exited;
  const instance = {
    name,
    url: `http://127.0.0.1:${port}`,
    output: '',
    isUp: false,
    /** Gives how the process ends. */
    launch() {
      child = spawn('node_modules/.bin/next', ['start', '--hostname', '127.0.0.1', '--port', String(port)], {
        cwd: inject('app'),
        env: { ...env, DEMO_SIGN_IN: '1', ...given },
      });
      exited = once(child, 'close');
      for (const stream of [child.stdout, child.stderr])
        stream.on('data', (text) => (instance.output += text));
      return exited;
    },
    async start() {
      void instance.launch();
      await expect.poll(async () => (await fetch(`${instance.url}/icon.svg`)).status).toBe(200);
      instance.isUp = true;
    },
    signal(signal) {
      instance.isUp = false;
      child?.kill(signal);
      return exited;
    },
  };
  onTestFailed(() => console.log(`Instance ${name} said:\n${instance.output}`));
  onTestFinished(() => instance.signal('SIGKILL'));
  return instance;
}

/** Takes the instances in turn, and answers 502 while there is none. */
async function loadBalancer(instances) {
  let turn = 0;
  let pinned;
  const url = await listen((request, response) => {
    const up = instances.filter(({ isUp }) => isUp);
    const target = up.includes(pinned) ? pinned : up[turn++ % up.length];
    if (!target) return void response.writeHead(502).end();
    const { method, headers } = request;
    const forwarded = forward(`${target.url}${request.url}`, { method, headers }, (answer) => {
      response.writeHead(answer.statusCode, answer.headers);
      pipeline(answer, response, () => {});
    });
    forwarded.on('error', () => response.destroy());
    request.pipe(forwarded);
  });
  return { url, prefer: (instance) => void (pinned = instance) };
}

/** It ignores idempotency keys, so that a second call would show as a second payment. */
async function paymentProvider() {
  const payments = [];
  let gate;
  const url = await listen(async (request, response) => {
    const payment = {
      ...(await json(request)),
      by: request.url.slice(1),
      key: request.headers['idempotency-key'],
    };
    const reference = `RF-${payments.push(payment)}`;
    await gate;
    response.end(JSON.stringify({ reference }));
  });
  return {
    url,
    payments,
    /** Payments are taken and not answered, until the function that it gives is called. */
    hold() {
      let release;
      gate = new Promise((resolve) => (release = resolve));
      return release;
    },
  };
}

async function listen(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}
