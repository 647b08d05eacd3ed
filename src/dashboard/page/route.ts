import { createAtom } from '@xstate/store';
import { tryToken } from './api.js';

/** A parameter that is absent or empty is left out of the address. */
type Query = Record<string, string | undefined>;

export const hrefOf = (...segments: string[]): string => `#/${segments.map(encodeURIComponent).join('/')}`;

/** Such as `#/history?tool=refund`. */
export function withQuery(href: string, parameters: Query): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) if (value) search.set(name, value);
  return search.size > 0 ? `${href}?${search.toString()}` : href;
}

/** The `location.hash` that `address` was read from. */
let takenHash = '';

const address = createAtom(takeAddress());

/** The path after the `#`, such as `['inbox', id]`. */
export const route = createAtom(() => address.get().segments);

/** What follows the path's `?`: a search or a filter, which a link then keeps. */
export const query = createAtom(() => address.get().parameters);

addEventListener('hashchange', () => address.set(takeAddress()));

/** Leaves no entry in the history, so that Back never leads to what has been answered. */
export const moveTo = (...segments: string[]): void => replaceAddress(hrefOf(...segments));

/** Changes some parameters and keeps the rest. It leaves no entry in the history, since typing calls it for each letter. */
export const setQuery = (changes: Query): void =>
  replaceAddress(withQuery(hrefOf(...route.get()), { ...query.get(), ...changes }));

function replaceAddress(href: string): void {
  // A link has just been followed, and its `hashchange` is still to come. The page must not undo that.
  if (location.hash !== takenHash) return;
  history.replaceState(null, '', href);
  address.set(takeAddress());
}

function takeAddress(): { segments: string[]; parameters: Query } {
  if (location.hash.startsWith('#token=')) {
    tryToken(location.hash);
    history.replaceState(null, '', hrefOf('inbox'));
  }
  takenHash = location.hash;
  const [path = '', ...search] = location.hash.split('?');
  const parameters = Object.fromEntries(new URLSearchParams(search.join('?')));
  try {
    return { segments: path.split('/').slice(1).filter(Boolean).map(decodeURIComponent), parameters };
  } catch {
    return { segments: [], parameters };
  }
}
