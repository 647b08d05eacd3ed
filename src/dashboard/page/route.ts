import { createAtom } from '@xstate/store';
import { keepToken } from './api.js';

export const hrefOf = (...segments: string[]): string => `#/${segments.map(encodeURIComponent).join('/')}`;

/** The address after the `#`, such as `['inbox', id]`. */
export const route = createAtom(takeAddress());

addEventListener('hashchange', () => route.set(takeAddress()));

/** Leaves no entry in the history, so that Back never leads to what has been answered. */
export function moveTo(...segments: string[]): void {
  history.replaceState(null, '', hrefOf(...segments));
  route.set(segments);
}

function takeAddress(): string[] {
  if (location.hash.startsWith('#token=')) {
    keepToken(location.hash);
    history.replaceState(null, '', hrefOf('inbox'));
  }
  try {
    return location.hash.split('/').slice(1).filter(Boolean).map(decodeURIComponent);
  } catch {
    return [];
  }
}
