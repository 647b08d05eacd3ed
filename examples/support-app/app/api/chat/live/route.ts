import type { NextRequest } from 'next/server';
import { from, fromEvent, map, startWith, takeUntil, type Subscription } from 'rxjs';
import { transcriptOf } from '../../../../lib/chat-machine';
import { instance } from '../../../../lib/instance';
import { customerIn } from '../../../../lib/sign-in';

const HEADERS = {
  'Content-Type': 'text/event-stream',
  // Compression and nginx would each hold events back.
  'Cache-Control': 'no-store, no-transform',
  'X-Accel-Buffering': 'no',
  // A stopping instance would otherwise wait for the idle connection that an ended stream leaves.
  Connection: 'close',
};

/** The customer's transcript as server-sent events: now, and whenever any instance changes it. */
export async function GET(request: NextRequest): Promise<Response> {
  const customer = customerIn(request.cookies);
  if (!customer) return new Response('Sign in first.', { status: 401 });
  const { chats, stopping } = await instance();
  const chat = await chats.get(customer.id);
  if (stopping.aborted) return new Response('This instance is stopping.', { status: 503, headers: HEADERS });

  const events = from(chat).pipe(
    startWith(chat.getSnapshot()),
    map((snapshot) => Buffer.from(`data: ${JSON.stringify(transcriptOf(snapshot))}\n\n`)),
    takeUntil(fromEvent(stopping, 'abort')),
  );
  let subscription: Subscription;
  const body = new ReadableStream({
    start(stream) {
      subscription = events.subscribe({
        next: (event) => stream.enqueue(event),
        error: (error) => stream.error(error),
        complete: () => stream.close(),
      });
    },
    cancel: () => subscription.unsubscribe(),
  });
  return new Response(body, { headers: HEADERS });
}
