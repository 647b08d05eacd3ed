import { useLayoutEffect, useState } from 'preact/hooks';
import { coalesce } from '../../../base/coalesce.js';
import { HttpError } from '../../../client/connection.js';
import { startLoading } from './loading.js';
import { connection, live } from './store.js';

const LEAST_PAUSE_MS = 150;
const RETRY_MS = 1000;

/** How often to look for what the journal does not announce, such as a pruned actor. */
export const UNANNOUNCED_MS = 3000;

export interface Loaded<T> {
  value?: T;
  /** Why the server refused the latest read. */
  refusal?: string;
}

export interface LiveOptions {
  topics: string[];
  /** Whatever else the read depends on. The old value stays until the new one comes. */
  inputs?: unknown[];
  /** For what changes with no entry in the journal. */
  everyMs?: number;
}

/** Reads now, and again after any change to its topics. Reads never overlap, so the last one is the newest. */
export function useLive<T>(
  load: (previous?: T) => Promise<T>,
  { topics, inputs = [], everyMs }: LiveOptions,
): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  useLayoutEffect(() => {
    let isWanted = true;
    let { value } = loaded;
    let retry: ReturnType<typeof setTimeout> | undefined;
    const endLoading = startLoading();
    const refresh = coalesce(
      async () => {
        if (!isWanted) return;
        const startedAt = performance.now();
        value = await load(value);
        if (isWanted) setLoaded({ value });
        endLoading();
        // However busy the store is, the server spends at most half its time on this.
        const pauseMs = Math.max(LEAST_PAUSE_MS, performance.now() - startedAt);
        await new Promise((resolve) => setTimeout(resolve, pauseMs));
      },
      (error) => {
        const refusal = error instanceof HttpError ? error : undefined;
        if (isWanted && refusal) setLoaded({ value, refusal: refusal.message });
        endLoading();
        // A lost connection is told once, for the whole page, and its return brings another read.
        const isTransient = (refusal?.status ?? 500) >= 500 && connection.get() === 'live';
        clearTimeout(retry);
        if (isTransient) retry = setTimeout(refresh, RETRY_MS);
      },
    );
    const subscription = live.on('touched', ({ topics: touched }) => {
      if (!touched || topics.some((topic) => touched.includes(topic))) refresh();
    });
    const poll = everyMs === undefined ? undefined : setInterval(() => document.hidden || refresh(), everyMs);
    refresh();
    return () => {
      isWanted = false;
      endLoading();
      subscription.unsubscribe();
      clearInterval(poll);
      clearTimeout(retry);
    };
  }, [topics.join('\n'), everyMs, ...inputs]);
  return loaded;
}
