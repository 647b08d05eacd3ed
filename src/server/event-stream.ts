import type { Context, MiddlewareHandler } from 'hono';
import { stream } from 'hono/streaming';
import { HandraiseError } from '../index.js';
import { onAbort } from '../internal.js';
import type { Authenticated } from './access.js';
import { ApiError } from './api-error.js';

export function endStreamsOn(stopSignals: () => AbortSignal[]): MiddlewareHandler<Authenticated> {
  return (c, next) => {
    c.set('stopSignals', stopSignals);
    return next();
  };
}

const STREAM_HEADERS = {
  'Content-Type': 'text/event-stream',
  // Compression and nginx would each hold events back.
  'Cache-Control': 'no-store, no-transform',
  'X-Accel-Buffering': 'no',
  // A server that is stopping would otherwise wait for the idle connection that an ended stream leaves.
  Connection: 'close',
};

/**
 * Answers with server-sent events, at the client's pace. The first is made before the answer begins, so that a
 * fault of the store is a refusal with a status. A later fault ends the stream, and the client hears of it on its return.
 * So does a shutdown, a sign-in that has ended, or a change in its groups.
 */
export async function eventStream<T>(
  c: Context<Authenticated>,
  valuesUntil: (ended: AbortSignal) => AsyncGenerator<T, void>,
  textOf: (value: T) => string,
): Promise<Response> {
  const signals = [c.req.raw.signal, ...c.get('stopSignals')()];
  if (signals.some(({ aborted }) => aborted)) {
    c.header('Connection', 'close');
    throw new ApiError('closed', 'This server is stopping.');
  }
  const ended = new AbortController();
  const stopListening = onAbort(signals, () => ended.abort());
  const values = valuesUntil(ended.signal);
  const finish = () => values.return().finally(stopListening);
  const first = await values.next().catch(async (error: unknown) => {
    await finish();
    throw error;
  });
  for (const [name, value] of Object.entries(STREAM_HEADERS)) c.header(name, value);
  // Hono answers HEAD by dropping the body of a GET, and nothing would ever end that stream.
  if (first.done || c.req.method === 'HEAD') {
    await finish();
    return c.body(null);
  }
  return stream(c, async (body) => {
    // Some servers tell of a hang-up only by cancelling the body.
    body.onAbort(() => ended.abort());
    try {
      await body.write(textOf(first.value));
      for await (const value of values) {
        await c.get('confirmCaller')();
        await body.write(textOf(value));
      }
    } catch (error) {
      if (!(error instanceof HandraiseError || error instanceof ApiError)) throw error;
    } finally {
      await finish();
    }
  });
}

/** Proxies drop a connection that has long been silent, and the page gives it up too. */
const KEEP_ALIVE_MS = 10_000;

/** Lets a stream sleep until it has something to send, a keep-alive is due, or it is over. */
export class StreamSleeper {
  readonly #disconnected: AbortSignal;
  readonly #keepAlive = setInterval(() => this.askForKeepAlive(), KEEP_ALIVE_MS);
  #isKeepAliveDue = false;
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
    if (!this.isOver && !this.#isKeepAliveDue) await new Promise<void>((resolve) => (this.#wake = resolve));
  }

  wake(): void {
    this.#wake();
  }

  askForKeepAlive(): void {
    this.#isKeepAliveDue = true;
    this.wake();
  }

  /** Whether one is due. A keep-alive at any other waking would tell a person when something hidden happens. */
  takeKeepAlive(): boolean {
    const isDue = this.#isKeepAliveDue;
    this.#isKeepAliveDue = false;
    return isDue;
  }

  readonly end = (): void => {
    this.#hasEnded = true;
    clearInterval(this.#keepAlive);
    this.wake();
  };
}
