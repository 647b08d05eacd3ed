import { setTimeout as rest } from 'node:timers/promises';
import { coalesce, isTransient } from '../internal.js';

/** A read that took longer was waiting for a server, and not working. */
const LONGEST_READ_MS = 1000;

interface Refreshing {
  read(): Promise<void>;
  /** How long to rest after a read, as a multiple of the time that it took. */
  restRatio: number;
  /** A store that is busy or away is not reported: the read is tried again. */
  onError(error: unknown): void;
}

/** Returns the trigger for a screen's read of the store. */
export function refresher(screen: Refreshing): () => void {
  const refresh = coalesce(
    async () => {
      const startedAt = performance.now();
      await screen.read();
      const tookMs = Math.min(performance.now() - startedAt, LONGEST_READ_MS);
      await rest(screen.restRatio * tookMs, undefined, { ref: false });
    },
    (error) => (isTransient(error) ? refresh() : screen.onError(error)),
  );
  return refresh;
}
