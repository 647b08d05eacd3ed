import { createAtom } from '@xstate/store';
import { token } from '../api.js';
import { signedIn, useValue } from '../live/store.js';

/** One proxy may have several homes, each under its own path. */
const PREFIX = `handraise-draft:${location.pathname}:`;

/** The tab's storage outlasts a reload, and a phone that puts the page away. It is small, so memory has the last word. */
const drafts = createAtom(
  new Map(Object.entries<string>(sessionStorage).filter(([key]) => key.startsWith(PREFIX))),
);

// What somebody typed before they signed out is not left for the next person.
token.subscribe((value) => {
  if (!value) for (const key of drafts.get().keys()) keep(key, undefined);
});

/**
 * Text that outlives its field. `name` says what it is for, such as `${task.id}/feedback`, and fields with one name
 * share one draft. Set it to `''` once it is sent.
 */
export function useDraft(name: string): [text: string, setText: (text: string) => void] {
  const { get, set } = useDrafts();
  return [get(name) ?? '', (text) => set(name, text || undefined)];
}

/** For any number of fields, and those that do not start empty. */
export function useDrafts() {
  const [all, owner] = [useValue(drafts), `${PREFIX}${useValue(signedIn)?.by ?? ''}:`];
  return {
    get: (name: string) => all.get(owner + name),
    set: (name: string, text: string | undefined) => keep(owner + name, text),
  };
}

function keep(key: string, text: string | undefined): void {
  const all = new Map(drafts.get());
  if (text === undefined) all.delete(key);
  else all.set(key, text);
  drafts.set(all);
  sessionStorage.removeItem(key);
  try {
    if (text !== undefined) sessionStorage.setItem(key, text);
  } catch {
    // The storage is full, so this draft lasts only until a reload.
  }
}
