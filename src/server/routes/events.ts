import { Hono } from 'hono';
import type { EventFilter, Handraise, JournalEvent } from '../../index.js';
import { ApiError } from '../api-error.js';
import { eventStream } from '../event-stream.js';
import { queryOf } from '../request.js';
import { StreamPace } from '../stream-pace.js';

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

    return eventStream(c, frames(hr, only, after, c.req.raw.signal), (text) => text);
  });
}

const frameOf = (event: JournalEvent) => `id: ${event.seq}\ndata: ${JSON.stringify(event)}\n\n`;

/**
 * The journal at its reader's pace, with a comment after each silence. When the buffer fills, it stops
 * listening, and later goes on from the cursor: the store is the queue, so a slow reader costs and loses nothing.
 */
async function* frames(
  hr: Handraise,
  only: EventFilter,
  after: number,
  left: AbortSignal,
): AsyncGenerator<string, void> {
  // Even a client that hears no event then has a cursor to come back with.
  yield `id: ${after}\n\n`;
  const pace = new StreamPace(left);
  const buffer: JournalEvent[] = [];
  let cursor = after;
  const listen = () =>
    hr.events({ ...only, after: cursor }).subscribe({
      next(event) {
        cursor = event.seq;
        if (buffer.push(event) >= MOST_BUFFERED_EVENTS) subscription.unsubscribe();
        pace.wake();
      },
      error: pace.end,
      complete: pace.end,
    });
  let subscription = listen();
  try {
    while (!pace.isOver) {
      if (buffer.length === 0) {
        if (subscription.closed) subscription = listen();
        await pace.sleep();
      }
      yield buffer.splice(0).map(frameOf).join('') || ': keep-alive\n\n';
    }
  } finally {
    pace.end();
    subscription.unsubscribe();
  }
}
