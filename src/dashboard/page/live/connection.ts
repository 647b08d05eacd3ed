import { HttpError, isRefusal } from '../../../client/connection.js';
import { follow } from '../../../client/follow.js';
import type { OverviewUpdate } from '../../../client/updates.js';
import type { InboxRow } from '../../view/inbox-item.js';
import { api, endTrial, token, usesAppSignIn } from '../api.js';
import { connection, live } from './store.js';

/** Follows the overview for the life of the page. */
export function stayConnected(): void {
  let stop = connect();
  token.subscribe(() => {
    stop?.();
    live.trigger.changedToken();
    stop = connect();
  });
}

function connect(): (() => void) | undefined {
  if (!usesAppSignIn && !token.get()) return undefined;
  const stop = follow<OverviewUpdate<InboxRow>>(api, 'view/overview', {
    updated(update) {
      if (update.isSnapshot) endTrial({ wasTaken: true });
      live.trigger.updated({ update, at: Date.now() });
    },
    lost(fault) {
      const reason = fault instanceof HttpError ? fault.message : undefined;
      if (!isRefusal(fault)) return live.trigger.changedConnection({ connection: 'lost', reason });
      endTrial({ wasTaken: false });
      live.trigger.refused({ reason });
      // A token stays wrong, but somebody may sign in to the app in another tab.
      if (!usesAppSignIn) stop();
    },
    interrupted() {
      if (connection.get() === 'live') live.trigger.changedConnection({ connection: 'connecting' });
    },
  });
  return stop;
}
