import { createAtom } from '@xstate/store';
import { Connection } from '../../client/connection.js';

/** Mounted in an app, the page goes by that app's cookies, and has no token. */
export const usesAppSignIn = document.documentElement.dataset.signIn === 'app';

const BASE = new URL('.', location.href);

export const api = new Connection({
  url: BASE,
  headers: (): Record<string, string> => (usesAppSignIn ? {} : { Authorization: `Bearer ${token.get()}` }),
});

export const read: Connection['read'] = (path, query) => api.read(path, query);

/** One proxy may have several homes, each under its own path. */
const KEY = `handraise-token:${BASE.pathname}`;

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
