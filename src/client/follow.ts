import type { Connection } from './connection.js';

const RETRY_MS = 1000;
const LONGEST_RETRY_MS = 5000;
/** The server says something every ten seconds. A phone that changes networks gets no other sign. */
const SILENCE_MS = 25_000;

interface Follower<Update> {
  updated(update: Update): void;
  /** The stream has ended, or could not begin. Unless it is stopped, it tries again. */
  lost(fault: Error): void;
  /** The tab has been hidden or shown, and the stream begins again when it may. */
  interrupted(): void;
}

/** What a browser has, and Node lacks. */
interface Browser {
  document?: EventTarget & { hidden: boolean };
  navigator?: {
    locks?: {
      request(name: string, options: { signal: AbortSignal }, held: () => Promise<void>): Promise<unknown>;
    };
  };
}

/** Follows a stream of the inbox until it is stopped. Each connection begins with a snapshot, and so catches up. */
export function follow<Update>(connection: Connection, path: string, follower: Follower<Update>): () => void {
  const { document, navigator }: Browser & { fetch: unknown } = globalThis;
  let current = new AbortController();
  const connect = () => {
    const { signal } = (current = new AbortController());
    const run = () => keepReading((until) => connection.stream(path, until), follower, signal);
    // A browser allows six connections to a server. So of the hidden tabs only one listens.
    const locks = document?.hidden ? navigator?.locks : undefined;
    const following = locks?.request(`handraise:${connection.url}/${path}`, { signal }, run) ?? run();
    following.catch((error: unknown) => {
      if (!signal.aborted) throw error;
    });
  };
  const reconnect = () => {
    current.abort();
    connect();
    follower.interrupted();
  };
  document?.addEventListener('visibilitychange', reconnect);
  connect();
  return () => {
    document?.removeEventListener('visibilitychange', reconnect);
    current.abort();
  };
}

type Open = (until: AbortSignal) => Promise<Response>;

async function keepReading<Update>(open: Open, follower: Follower<Update>, stop: AbortSignal): Promise<void> {
  for (let failures = 1; !stop.aborted; failures++) {
    const fault = await readUpdates<Update>(open, stop, (update) => {
      failures = 1;
      if (!stop.aborted) follower.updated(update);
    }).then(
      () => new Error('The server ended the stream.'),
      (error: unknown) => (error instanceof Error ? error : new Error(String(error))),
    );
    if (stop.aborted) return;
    follower.lost(fault);
    // Spread out, since a deploy sends every client away at once.
    await pause(Math.min(failures * RETRY_MS, LONGEST_RETRY_MS) * (1 - Math.random() / 2), stop);
  }
}

function pause(ms: number, stop: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      stop.removeEventListener('abort', end);
      resolve();
    };
    const timer = setTimeout(end, stop.aborted ? 0 : ms);
    stop.addEventListener('abort', end);
  });
}

async function readUpdates<Update>(
  open: Open,
  stop: AbortSignal,
  onUpdate: (update: Update) => void,
): Promise<void> {
  const ended = new AbortController();
  const end = () => ended.abort();
  stop.addEventListener('abort', end);
  let heardAt = Date.now();
  // By the wall clock, since timers stand still while a device sleeps.
  const watch = setInterval(() => {
    if (Date.now() - heardAt > SILENCE_MS) ended.abort(new Error('The server has fallen silent.'));
  }, RETRY_MS);
  try {
    const { body } = await open(ended.signal);
    const reader = body?.pipeThrough(new TextDecoderStream(), { signal: ended.signal }).getReader();
    let unfinished = '';
    for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
      heardAt = Date.now();
      // Only the new text is searched, since a snapshot may come in hundreds of chunks.
      const lines = chunk.value.split('\n');
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? '';
      for (const line of lines) {
        // oxlint-disable-next-line typescript/no-unsafe-argument -- the server is built from the same type
        if (line.startsWith('data: ')) onUpdate(JSON.parse(line.slice('data: '.length)));
      }
    }
  } finally {
    clearInterval(watch);
    stop.removeEventListener('abort', end);
    end();
  }
}
