import { createAtom } from '@xstate/store';

/** One proxy may have several homes, each under its own path. */
const KEY = `handraise-token:${new URL('.', location.href).pathname}`;

export const token = createAtom(localStorage.getItem(KEY));

/** Takes a token, or the whole link that has one. */
export function keepToken(text: string): void {
  // A header can carry nothing else, and a pasted token may have brought invisible company.
  const value = (/#token=([^&\s]*)/.exec(text)?.[1] ?? text).replaceAll(/[^!-~]/g, '');
  localStorage.setItem(KEY, value);
  token.set(value);
}

addEventListener('storage', () => token.set(localStorage.getItem(KEY)));
