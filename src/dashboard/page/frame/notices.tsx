import { useEffect } from 'preact/hooks';
import { notice } from '../action.js';
import { connection, connectionReason, inboxRows, useValue } from '../live/store.js';
import { Text } from '../parts/text.js';

const NOTICE_MS = 4000;

/** It has a strip of its own above the sections, so it covers nothing and nothing covers it. */
export function OutOfDate() {
  const isLost = useValue(connection) === 'lost';
  const reason = useValue(connectionReason) ?? 'The server is gone.';
  const hasRows = useValue(inboxRows) !== undefined;
  return (
    <div class="out-of-date" role="alert">
      {isLost && hasRows && <Text>{`${reason} This page may be out of date. Trying again…`}</Text>}
    </div>
  );
}

/** It floats and takes no clicks, so that nothing moves or is out of reach when one comes. */
export function LatestNotice() {
  const latest = useValue(notice);
  useEffect(() => {
    const timer = latest && setTimeout(() => notice.set(undefined), (latest.isGood ? 1 : 3) * NOTICE_MS);
    return () => clearTimeout(timer);
  }, [latest]);
  return (
    <div class="notices" aria-live="polite">
      {latest && (
        <p class={latest.isGood ? 'good' : 'bad'}>
          <Text>{latest.text}</Text>
        </p>
      )}
    </div>
  );
}
