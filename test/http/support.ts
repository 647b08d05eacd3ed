import { expect, onTestFinished } from 'vitest';
import { listen } from '../../src/server/listen.js';
import { createOwnServer } from '../../src/server/own-server.js';
import { openRuntime } from '../support/runtime.js';

export const SECOND = 1000;
export const tokens = { human: 'h'.repeat(43), agent: 'a'.repeat(43) };
export const bearer = (role) => ({ Authorization: `Bearer ${tokens[role]}` });

/** A GET, or with a body a POST. It gives the JSON that comes back. Its `follow` opens a stream. */
function client(send, token) {
  const headers = { Authorization: `Bearer ${token}` };
  const request = async (path, body, init = {}) => {
    const post = body && { method: 'POST', body: JSON.stringify(body) };
    return (await send(`/api${path}`, { headers, ...post, ...init })).json();
  };
  const follow = (path, more) => openStream(send, `/api${path}`, { ...headers, ...more });
  return Object.assign(request, { follow });
}

async function openStream(send, path, headers) {
  const hangUp = new AbortController();
  const response = await send(path, { headers, signal: hangUp.signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  onTestFinished(() => reader.cancel().then(() => hangUp.abort()));
  let text = '';
  return {
    /** All that has come by the time that these words have. */
    async until(words) {
      while (!text.includes(words))
        text += (await reader.read()).value ?? expect.unreachable('The stream ended.');
      return text;
    },
    /** All that has come by the time that it ends. */
    async rest() {
      for (let read; !(read = await reader.read()).done;) text += read.value;
      return text;
    },
  };
}

/** The app on a real store with a virtual clock, with no socket unless `onPort()` is called. */
export async function openApi({ runtime, ...more } = {}) {
  const opened = await openRuntime(runtime);
  const bugs = [];
  onTestFinished(() => expect(bugs).toEqual([]));
  const options = {
    hr: opened.hr,
    home: opened.home,
    tokens,
    host: '127.0.0.1',
    warn: (bug) => bugs.push(bug),
    ...more,
  };
  const app = createOwnServer(options);
  return {
    ...opened,
    app,
    human: client(app.request, tokens.human),
    agent: client(app.request, tokens.agent),
    withToken: (token) => client(app.request, token),
    onPort: async () => {
      const { url, close } = await listen({ ...options, port: 0 });
      onTestFinished(close);
      return { url, agent: client((path, init) => fetch(url + path, init), tokens.agent) };
    },
    /** Closes this runtime, and gives the API of another on the same store. */
    async restart() {
      await opened.hr.close();
      return openApi({ runtime: { ...runtime, home: opened.home, clock: opened.clock } });
    },
  };
}

export const refusal = (code, message = '') => ({
  error: { code, message: expect.stringContaining(message) },
});

/** As `METHOD /path`, without middleware. */
export const routesOf = (app) => [
  ...new Set(
    app.routes.filter(({ method }) => method !== 'ALL').map(({ method, path }) => `${method} ${path}`),
  ),
];
