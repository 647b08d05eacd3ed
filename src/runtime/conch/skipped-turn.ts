import type { ConchClient } from './conch-client.js';
import { TurnLost, type Turn } from './turn.js';

/** What a caller that skips the conch gets. It holds nothing, and is told when it would talk over a question. */
export function skippedTurn(client: ConchClient, session: string): Turn {
  const controller = new AbortController();
  const lose = (reason: unknown) => {
    stopWatching();
    controller.abort(reason);
  };
  const stopWatching = client.engine.watch(client.address, {
    next({ snapshot }) {
      const asker = snapshot.hasTag('awaitsHuman') ? snapshot.context.turn?.holder.session : undefined;
      if (asker !== undefined && asker !== session) lose(new TurnLost('humanAwaited'));
    },
    error: lose,
  });
  const stale = async () => ({ status: 'stale' as const });
  return {
    token: 0,
    skipped: true,
    signal: controller.signal,
    env: {},
    hold: stale,
    resume: stale,
    markAwaitingHuman: stale,
    resolveAwaitingHuman: stale,
    adopt: stale,
    async release() {
      stopWatching();
      return stale();
    },
    [Symbol.asyncDispose]: async () => stopWatching(),
  };
}
