import type { Update } from '../../view/inbox-item.js';
import { Refusal, request, token } from '../api.js';
import { live } from './store.js';

const RETRY_MS = 1000;
/** The server says something every ten seconds. A phone that changes networks gets no other sign. */
const SILENCE_MS = 25_000;

/** Follows the overview for the life of the page. Each connection begins with a snapshot, and so catches up. */
export function stayConnected(): void {
  let current = new AbortController();
  const connect = () => {
    current.abort();
    const { signal } = (current = new AbortController());
    // A browser allows six connections to a server. So of the hidden tabs only one listens, and notifies.
    const following =
      document.hidden && isSecureContext
        ? navigator.locks.request(`handraise:${location.pathname}`, { signal }, () => follow(signal))
        : follow(signal);
    following.catch((error: unknown) => signal.aborted || reportError(error));
  };
  token.subscribe(() => {
    live.trigger.changedToken();
    connect();
  });
  document.addEventListener('visibilitychange', () => {
    // A tab that was hidden may not have been listening.
    if (live.getSnapshot().context.connection === 'live')
      live.trigger.changedConnection({ connection: 'connecting' });
    connect();
  });
  connect();
}

async function follow(stop: AbortSignal): Promise<void> {
  while (token.get() && !stop.aborted) {
    const fault = await readUpdates(stop).catch((error: unknown) => error);
    if (stop.aborted) return;
    const isRefused = fault instanceof Refusal && (fault.status === 401 || fault.status === 403);
    const reason = fault instanceof Refusal ? fault.message : undefined;
    live.trigger.changedConnection({ connection: isRefused ? 'refused' : 'lost', reason });
    if (isRefused) return;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/** Not with `EventSource`, which could send the token only in the address. */
async function readUpdates(stop: AbortSignal): Promise<void> {
  const silence = new AbortController();
  let heardAt = Date.now();
  // By the wall clock, since timers stand still while a device sleeps.
  const watch = setInterval(() => Date.now() - heardAt > SILENCE_MS && silence.abort(), RETRY_MS);
  try {
    const { body } = await request('view/overview', { signal: AbortSignal.any([stop, silence.signal]) });
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    let rest = '';
    for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
      heardAt = Date.now();
      const frames = (rest + chunk.value).split('\n\n');
      rest = frames.pop() ?? '';
      for (const frame of frames) {
        // oxlint-disable-next-line typescript/no-unsafe-assignment -- the server is built from the same type
        const update: Update = JSON.parse(frame.slice('data: '.length));
        live.trigger.updated({ update, at: Date.now() });
      }
    }
  } finally {
    clearInterval(watch);
  }
}
