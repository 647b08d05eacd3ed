import { setTimeout as sleep } from 'node:timers/promises';
import { catchError, merge, of, throwError, type Observable, type Subscription } from 'rxjs';
import { coalesce, hasCode, isTransient } from '../../internal.js';

/** A read that took longer was waiting for a server, and not using the processor. */
const LONGEST_READ_MS = 1000;

interface Screen<View> {
  read: () => Promise<View>;
  show: (view: View) => void;
  /** How long to pause after a read, as a multiple of the time that it took. */
  pauseRatio: number;
  /** A store that is busy or unreachable is not reported: the read is tried again. */
  onError: (error: unknown) => void;
}

/** Reads and shows now, and again after changes, until unsubscribed. Reads never overlap. */
export function refreshOn<View>(changes: Observable<unknown>, screen: Screen<View>): Subscription {
  const refresh = coalesce(
    async () => {
      if (subscription.closed) return;
      const startedAt = performance.now();
      const view = await screen.read();
      if (!subscription.closed) screen.show(view);
      const tookMs = Math.min(performance.now() - startedAt, LONGEST_READ_MS);
      await sleep(screen.pauseRatio * tookMs, undefined, { ref: false });
    },
    (error) => subscription.closed || (isTransient(error) ? refresh() : screen.onError(error)),
  );
  // Before the first read, so that no change falls between the two.
  const subscription = acrossRestores(changes).subscribe({ next: refresh, error: screen.onError });
  refresh();
  return subscription;
}

/** To a screen, a restore of the store is one more change. */
function acrossRestores(changes: Observable<unknown>): Observable<unknown> {
  return changes.pipe(
    catchError((error: unknown) =>
      hasCode(error, 'store_restored') ? merge(acrossRestores(changes), of(error)) : throwError(() => error),
    ),
  );
}
