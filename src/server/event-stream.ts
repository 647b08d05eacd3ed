import type { Context } from 'hono';
import { streamSSE } from 'hono/streaming';
import { HandraiseError } from '../index.js';
import type { Authenticated } from './access.js';
import { ApiError } from './api-error.js';

/**
 * Answers with server-sent events, at the client's pace. The first is made before the answer begins, so that a
 * fault of the store is a refusal with a status. A later fault ends the stream, and the client hears of it on its return.
 * So does a token that is revoked, or a change in its groups.
 */
export async function eventStream<T>(
  c: Context<Authenticated>,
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
      for await (const value of values) {
        await c.get('confirmCaller')();
        await stream.write(textOf(value));
      }
    } catch (error) {
      if (!(error instanceof HandraiseError || error instanceof ApiError)) throw error;
    }
  });
}

/** Proxies drop a connection that has long been silent, and the page gives it up too. */
const KEEP_ALIVE_MS = 10_000;

/** Lets a stream sleep until it has something to send, a keep-alive is due, or it is over. */
export class StreamSleeper {
  readonly #disconnected: AbortSignal;
  readonly #keepAlive = setInterval(() => this.wake(), KEEP_ALIVE_MS);
  #hasEnded = false;
  #wake = () => {};

  constructor(disconnected: AbortSignal) {
    this.#disconnected = disconnected;
    disconnected.addEventListener('abort', this.end);
  }

  get isOver(): boolean {
    return this.#hasEnded || this.#disconnected.aborted;
  }

  async sleep(): Promise<void> {
    if (!this.isOver) await new Promise<void>((resolve) => (this.#wake = resolve));
  }

  wake(): void {
    this.#wake();
  }

  readonly end = (): void => {
    this.#hasEnded = true;
    clearInterval(this.#keepAlive);
    this.wake();
  };
}
