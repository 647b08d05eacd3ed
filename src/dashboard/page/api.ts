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

/**
 * A token that the server has yet to take is this tab's alone, so a wrong one signs no other tab out. It is in
 * session storage, since the address no longer has it if the tab is loaded again.
 */
export const token = createAtom(sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY));

/** Takes a token, or the whole link that has one. */
export function tryToken(text: string): void {
  // A header carries only printable ASCII, and a pasted token may hold invisible characters.
  const value = (/#token=([^&\s]*)/.exec(text)?.[1] ?? text).replaceAll(/[^!-~]/g, '');
  sessionStorage.setItem(KEY, value);
  token.set(value);
}

/** The server has answered the token on trial, if there is one. One that it took becomes every tab's. */
export function endTrial({ wasTaken }: { wasTaken: boolean }): void {
  const tried = sessionStorage.getItem(KEY);
  sessionStorage.removeItem(KEY);
  if (tried && wasTaken) localStorage.setItem(KEY, tried);
}

/** Whether this browser is signed in with another token than this tab's. */
export const hasEarlierToken = (): boolean => ![null, token.get()].includes(localStorage.getItem(KEY));

export function takeBrowsersToken(): void {
  sessionStorage.removeItem(KEY);
  token.set(localStorage.getItem(KEY));
}

/** In every tab. */
export function signOut(): void {
  localStorage.removeItem(KEY);
  takeBrowsersToken();
}

// No key means that the storage was cleared.
addEventListener('storage', ({ key }) => (key ?? KEY) === KEY && takeBrowsersToken());
