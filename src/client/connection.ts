/** Longer than the server waits for a busy store. A connection that died in a device's sleep never answers. */
const REQUEST_TIMEOUT_MS = 35_000;

export interface ClientOptions {
  /** Where the handler is mounted, such as `/approvals`, or the address of `handraise serve`. Outside a browser, it is a whole URL. */
  url: string | URL;
  /** For each request. A browser sends the app's cookies by itself, and a token goes in `Authorization`. */
  headers?: Record<string, string> | (() => Record<string, string> | Promise<Record<string, string>>);
  /** Takes the place of the global `fetch`. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
}

/** The server said no. Any other error means that it was not reached, so an answer may or may not have been recorded. */
export class HttpError extends Error {
  override readonly name = 'HttpError';
  readonly status: number;
  /** The API's code, such as `unauthorized`. It is `unexpected_response` if something else answered, such as a proxy. */
  readonly code: string;

  constructor(status: number, code: string, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

/** @internal Whether the fault is in who asks, and not in what they asked. */
export const isRefusal = (error: unknown): boolean =>
  error instanceof HttpError && (error.status === 401 || error.status === 403);

type Query = Record<string, string | number | readonly string[] | undefined>;

/** @internal The requests of the client and of the page. A path is what follows `/api/`. */
export class Connection {
  readonly url: string;
  readonly #options: ClientOptions;

  constructor(options: ClientOptions) {
    this.url = String(options.url).replace(/\/+$/, '');
    this.#options = options;
  }

  async read<T>(path: string, query: Query = {}): Promise<T> {
    const search = new URLSearchParams();
    for (const [name, value] of Object.entries(query))
      if (value !== undefined) search.set(name, String(value));
    return bodyOf(await this.#send(`${path}?${search.toString()}`.replace(/\?$/, ''), 'application/json'));
  }

  async post<T>(path: string, body: object = {}): Promise<T> {
    return bodyOf(await this.#send(path, 'application/json', { method: 'POST', body: JSON.stringify(body) }));
  }

  /** Not with `EventSource`, which could send a token only in the address. */
  stream(path: string, signal: AbortSignal): Promise<Response> {
    return this.#send(path, 'text/event-stream', { signal });
  }

  async #send(path: string, wanted: string, init: RequestInit = {}): Promise<Response> {
    const { headers: given, fetch: send = fetch } = this.#options;
    const headers = new Headers(typeof given === 'function' ? await given() : given);
    headers.set('Accept', wanted);
    if (init.body) headers.set('Content-Type', 'application/json');
    const url = `${this.url}/api/${path}`;
    const signal = init.signal ?? AbortSignal.timeout(REQUEST_TIMEOUT_MS);
    const response = await send(url, { ...init, headers, signal });
    if (response.ok && response.headers.get('Content-Type')?.startsWith(wanted)) return response;
    throw await errorOf(response, url);
  }
}

async function errorOf(response: Response, url: string): Promise<HttpError> {
  const { ok, redirected, status } = response;
  // A proxy's own refusal is no JSON.
  const body = await bodyOf<{ error?: Partial<HttpError> } | null>(response).catch(() => undefined);
  const { code = 'unexpected_response', message } = body?.error ?? {};
  if (message) return new HttpError(status, code, message);
  if (ok && redirected)
    return new HttpError(401, 'unauthorized', 'The app sent this request to another page. Sign in again.');
  const why = ok ? `What answers at ${url} is not handraise.` : `The server answered ${status}.`;
  return new HttpError(status, 'unexpected_response', why);
}

/** @internal */
export const pathOf = (...segments: string[]): string => segments.map(encodeURIComponent).join('/');

/** @internal Unchecked: the server is built from the same types. */
export async function bodyOf<T>(response: Response): Promise<T> {
  // oxlint-disable-next-line typescript/no-unsafe-return -- see above
  return JSON.parse(await response.text());
}
