import { createAtom } from '@xstate/store';

/** Longer than the server waits for a busy store. A connection that died in a device's sleep never answers. */
const REQUEST_TIMEOUT_MS = 35_000;

/** The server said no. Any other error means that it was not reached. */
export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** Relative, so that the page works under a proxy's path. */
export async function request(path: string, init: RequestInit = {}): Promise<Response> {
  const response = await fetch(`api/${path}`, {
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    ...init,
    headers: { Authorization: `Bearer ${token.get()}` },
  });
  if (response.ok) return response;
  // A proxy's own refusal is no JSON.
  const body = await bodyOf<{ error?: { message?: string } }>(response).catch(() => undefined);
  throw new Refusal(response.status, body?.error?.message ?? `The server answered ${response.status}.`);
}

export async function read<T>(path: string, query: Record<string, string | number> = {}): Promise<T> {
  const search = new URLSearchParams(Object.entries(query).map(([name, value]) => [name, String(value)]));
  return bodyOf(await request(`${path}?${search}`));
}

export async function post<T>(segments: string[], body: object): Promise<T> {
  const path = segments.map(encodeURIComponent).join('/');
  return bodyOf(await request(path, { method: 'POST', body: JSON.stringify(body) }));
}

/** Unchecked: the server and the page are built together, from the same types. */
export function bodyOf<T>(response: Response): Promise<T> {
  return response.json();
}

/** One proxy may have several homes, each under its own path. */
const KEY = `handraise-token:${new URL('.', location.href).pathname}`;

export const token = createAtom(localStorage.getItem(KEY));

/** Takes a token, or the whole link that has one. */
export function keepToken(text: string): void {
  // A header carries only printable ASCII, and a pasted token may hold invisible characters.
  const value = (/#token=([^&\s]*)/.exec(text)?.[1] ?? text).replaceAll(/[^!-~]/g, '');
  localStorage.setItem(KEY, value);
  token.set(value);
}

export function forgetToken(): void {
  localStorage.removeItem(KEY);
  token.set(null);
}

addEventListener('storage', () => token.set(localStorage.getItem(KEY)));
