import { Hono } from 'hono';
import { streamSSE } from 'hono/streaming';
import type { EventFilter, Handraise, JournalEvent } from '../../../index.js';
import { ApiError } from '../api-error.js';
import { queryOf } from '../request.js';

/** Proxies commonly drop a connection that has been silent for half a minute or more. */
const KEEP_ALIVE_MS = 15_000;
const MOST_BUFFERED_EVENTS = 500;

export function eventRoutes(hr: Handraise): Hono {
  return new Hono().get('/events', async (c) => {
    const head = await hr.lastSeq();
    const { after: asked = head, ...only } = queryOf<EventFilter>(c, { numbers: ['after'] });
    // A client that reconnects repeats its first URL, so the header is the later word.
    const lastEventId = c.req.header('Last-Event-ID');
    const after = lastEventId ? Number(lastEventId) : asked;
    // This only checks the filter, while a refusal can still have a status.
    hr.events({ ...only, after });
    if (after > head) {
      throw new ApiError(
        'invalid_argument',
        `The journal ends at ${head}, so the cursor ${after} is from another store. Start again without it.`,
      );
    }

    c.header('X-Accel-Buffering', 'no');
    // Hono answers HEAD by dropping the body of a GET, and nothing would ever end that stream.
    if (c.req.method === 'HEAD') return c.body(null);
    return streamSSE(c, async (stream) => {
      // Even a client that hears no event then has a cursor to come back with.
      await stream.write(`id: ${after}\n\n`);
      for await (const events of batches(hr, only, after, c.req.raw.signal))
        await stream.write(events.map(frameOf).join('') || ': keep-alive\n\n');
    });
  });
}

const frameOf = (event: JournalEvent) => `id: ${event.seq}\ndata: ${JSON.stringify(event)}\n\n`;

/**
 * The journal at its reader's pace, with an empty batch after each silence. When the buffer fills, it stops
 * listening, and later goes on from the cursor: the store is the queue, so a slow reader costs and loses nothing.
 */
async function* batches(
  hr: Handraise,
  only: EventFilter,
  after: number,
  left: AbortSignal,
): AsyncGenerator<JournalEvent[]> {
  const buffer: JournalEvent[] = [];
  let cursor = after;
  let isOver = left.aborted;
  let wake = () => {};
  const end = () => {
    isOver = true;
    wake();
  };
  const listen = () =>
    hr.events({ ...only, after: cursor }).subscribe({
      next(event) {
        cursor = event.seq;
        if (buffer.push(event) >= MOST_BUFFERED_EVENTS) subscription.unsubscribe();
        wake();
      },
      // The client comes back with its cursor, and hears of a fault that lasts as a refusal.
      error: end,
      complete: end,
    });
  let subscription = listen();
  const keepAlive = setInterval(() => wake(), KEEP_ALIVE_MS);
  left.addEventListener('abort', end);
  try {
    while (!isOver) {
      if (buffer.length === 0) {
        if (subscription.closed) subscription = listen();
        await new Promise<void>((resolve) => (wake = resolve));
      }
      yield buffer.splice(0);
    }
  } finally {
    clearInterval(keepAlive);
    subscription.unsubscribe();
  }
}
