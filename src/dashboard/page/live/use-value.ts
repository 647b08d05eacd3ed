import type { Readable } from '@xstate/store';
import { useLayoutEffect, useState } from 'preact/hooks';
import { live } from './store.js';

export const connection = live.select((view) => view.connection);
export const connectionReason = live.select((view) => view.reason);
export const inboxRows = live.select((view) => view.rows);
export const inboxHasMore = live.select((view) => view.hasMore);

/** The value of an atom or a selection, which draws the component again when it changes. */
export function useValue<T>(source: Readable<T>): T {
  const [, setSeen] = useState(source.get());
  useLayoutEffect(() => {
    const subscription = source.subscribe((value) => setSeen(() => value));
    setSeen(() => source.get());
    return () => subscription.unsubscribe();
  }, [source]);
  return source.get();
}
