import { useEffect } from 'preact/hooks';
import { notice } from '../action.js';
import { connection, connectionReason, inboxRows, useValue } from '../live/store.js';
import { Text } from '../parts/text.js';

const NOTICE_MS = 4000;

export function Notices() {
  return (
    <div>
      <OutOfDate />
      <LatestNotice />
    </div>
  );
}

/** It has a strip of its own above the sections, so it covers nothing and nothing covers it. */
function OutOfDate() {
  const isLost = useValue(connection) === 'lost';
  const reason = useValue(connectionReason) ?? 'The server is gone.';
  const hasRows = useValue(inboxRows) !== undefined;
  return (
    <div class="out-of-date" role="alert">
      {isLost && hasRows && <Text>{`${reason} This page may be out of date. Trying again…`}</Text>}
    </div>
  );
}

/** It floats, so that nothing moves when one comes. */
function LatestNotice() {
  const latest = useValue(notice);
  useEffect(() => {
    const timer = latest && setTimeout(() => notice.set(undefined), (latest.isGood ? 1 : 3) * NOTICE_MS);
    return () => clearTimeout(timer);
  }, [latest]);
  return (
    <div class="notices" aria-live="polite">
      {latest && (
        <p class={latest.isGood ? 'good' : 'bad'} onClick={() => notice.set(undefined)}>
          <Text>{latest.text}</Text>
        </p>
      )}
    </div>
  );
}
