import type { Context } from 'hono';
import { streamSSE } from 'hono/streaming';
import { HandraiseError } from '../index.js';

/**
 * Answers with server-sent events, at the client's pace. The first is made before the answer begins, so that a
 * fault of the store is a refusal with a status. A later fault ends the stream, and the client hears of it on its return.
 */
export async function eventStream<T>(
  c: Context,
  values: AsyncGenerator<T, void>,
  textOf: (value: T) => string,
): Promise<Response> {
  const first = await values.next();
  c.header('X-Accel-Buffering', 'no');
  // Hono answers HEAD by dropping the body of a GET, and nothing would ever end that stream.
  if (first.done || c.req.method === 'HEAD') {
    await values.return();
    return c.body(null);
  }
  return streamSSE(c, async (stream) => {
    try {
      await stream.write(textOf(first.value));
      for await (const value of values) await stream.write(textOf(value));
    } catch (error) {
      if (!(error instanceof HandraiseError)) throw error;
    }
  });
}
