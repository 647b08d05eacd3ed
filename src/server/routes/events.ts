import { Hono } from 'hono';
import type { EventFilter, Handraise, JournalEvent } from '../../index.js';
import { hasCode } from '../../internal.js';
import type { Authenticated } from '../access.js';
import { ApiError } from '../api-error.js';
import { eventStream, StreamSleeper } from '../event-stream.js';
import { followInbox } from '../overview.js';
import { queryOf } from '../request.js';
import { viewerOf, type Viewer } from '../viewer.js';

const MOST_BUFFERED_EVENTS = 500;

export function eventRoutes(hr: Handraise): Hono<Authenticated> {
  const routes = new Hono<Authenticated>().get('/inbox/live', (c) => followInbox(hr, c));
  return routes.get('/events', async (c) => {
    const head = await hr.lastSeq();
    const { after: asked = head, ...only } = queryOf<EventFilter>(c, {
      numbers: ['after'],
      lists: ['entered'],
    });
    // A client that reconnects repeats its first URL, so the header wins.
    const lastEventId = c.req.header('Last-Event-ID');
    const after = lastEventId ? Number(lastEventId) : asked;
    // Checks the filter before the stream begins, while an error can still get an HTTP status.
    hr.events({ ...only, after });
    if (after > head) {
      throw new ApiError(
        'invalid_argument',
        `The journal ends at ${head}, so the cursor ${after} is from another store. Start again without it.`,
      );
    }

    return eventStream(
      c,
      (ended) => frames(hr, viewerOf(hr, c), only, after, ended),
      (text) => text,
    );
  });
}

const frameOf = (event: JournalEvent) => `id: ${event.seq}\ndata: ${JSON.stringify(event)}\n\n`;

/**
 * The journal at its reader's pace, with a comment after each silence. When the buffer fills, it stops
 * listening, and later goes on from the cursor: the store is the queue, so a slow reader costs and loses nothing.
 */
async function* frames(
  hr: Handraise,
  viewer: Viewer,
  only: EventFilter,
  after: number,
  disconnected: AbortSignal,
): AsyncGenerator<string, void> {
  // Even a client that hears no event then has a cursor to come back with.
  yield `id: ${after}\n\n`;
  const sleeper = new StreamSleeper(disconnected);
  const buffer: JournalEvent[] = [];
  let cursor = after;
  let farewell: string | undefined;
  const listen = () =>
    hr.events({ ...only, after: cursor }).subscribe({
      next(event) {
        cursor = event.seq;
        if (buffer.push(event) >= MOST_BUFFERED_EVENTS) subscription.unsubscribe();
        sleeper.wake();
      },
      error(error: unknown) {
        // The client would come back with its cursor, which the restored journal may already have grown past.
        if (hasCode(error, 'store_restored'))
          farewell = `event: error\ndata: ${JSON.stringify({ error: { code: error.code, message: error.message } })}\n\n`;
        sleeper.end();
      },
      complete: sleeper.end,
    });
  let subscription = listen();
  try {
    while (!sleeper.isOver) {
      if (buffer.length === 0) {
        if (subscription.closed) subscription = listen();
        await sleeper.sleep();
      }
      const keepAlive = sleeper.takeKeepAlive() ? ': keep-alive\n\n' : '';
      // Even an empty text has the sign-in checked again.
      yield (await viewer.among(buffer.splice(0))).map(frameOf).join('') || keepAlive;
    }
    if (farewell) yield farewell;
  } finally {
    sleeper.end();
    subscription.unsubscribe();
  }
}
