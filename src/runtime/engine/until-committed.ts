import { onAbort } from '../../base/abort.js';
import { hasCode } from '../../base/error.js';
import type { Engine } from './engine.js';

const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 5000;

/** The part of the runtime's context that retrying needs. */
export interface Committer {
  engine: Engine;
  closing: AbortSignal;
}

/**
 * For news that the store must get, such as a result. Resolves after the first try, with nothing if that
 * failed. The tries then go on until one commits, with a last one as the runtime closes.
 */
export async function untilCommitted<T>(
  committer: Committer,
  commit: () => Promise<T>,
  retryInMs = FIRST_RETRY_MS,
): Promise<T | undefined> {
  const { engine, closing } = committer;
  try {
    return await commit();
  } catch (error) {
    engine.warn(error);
    if (closing.aborted || hasCode(error, 'actor_damaged') || hasCode(error, 'store_replaced'))
      return undefined;
    const retry = () => {
      cancelTimer();
      stopListening();
      void untilCommitted(committer, commit, Math.min(retryInMs * 2, LONGEST_RETRY_MS));
    };
    const cancelTimer = engine.clock.after(retryInMs, retry);
    const stopListening = onAbort([closing], retry);
    return undefined;
  }
}
