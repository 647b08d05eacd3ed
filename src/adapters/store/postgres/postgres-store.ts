import { randomUUID } from 'node:crypto';
import type { Store } from '../../../runtime/engine/store.js';
import { parseAddress } from './address.js';
import { Connection, type Query } from './connection.js';
import { gatheringReader } from './gathering-reader.js';
import { createReader } from './reader.js';
import { bringUpToDate } from './schema.js';
import { ServerClock } from './server-clock.js';
import { Writer } from './writer.js';

export interface PostgresStoreOptions {
  /** How long to wait for the write lock, or for a server that has gone away. The default is 30 s. */
  busyTimeoutMs?: number;
  /** How long the server lets this client say nothing while it holds the lock. The default is 5 s. */
  frozenMs?: number;
}

const SILENCE_MS = 15_000;
/** WaitLimit with an absent server, once the runtime is closing. */
const CLOSING_MS = 2000;

/** Opens the store in the URL's namespace, or makes it. It has one connection to write, and one to read and listen. */
export async function openPostgresStore(url: string, options: PostgresStoreOptions = {}): Promise<Store> {
  const { busyTimeoutMs = 30_000, frozenMs = 5000 } = options;
  const address = parseAddress(url);
  const { schema } = address;
  const clock = new ServerClock();
  const listeners = new Set<{ onRing: () => void }>();
  const ownRing = randomUUID();
  let stage: 'opening' | 'open' | 'windingDown' | 'closed' = 'opening';
  let hasListened = false;
  let rollCall: NodeJS.Timeout | undefined;

  // A wrong URL should fail at once, so there is no patience before the server has answered once.
  const patienceMs = () => ({ opening: 0, open: busyTimeoutMs, windingDown: CLOSING_MS, closed: 0 })[stage];
  const ring = () => listeners.forEach(({ onRing }) => onRing());
  // Whatever was committed before the LISTEN took effect rang for nobody.
  const listenOn = (query: Query) => void query(`LISTEN "${schema}"`).then(ring, () => {});

  const reading = new Connection(address, {
    patienceMs,
    silenceMs: SILENCE_MS,
    onNotification: (sender) => sender !== ownRing && ring(),
    onSession: (query) => hasListened && listenOn(query),
  });
  const writing = new Connection(address, {
    patienceMs,
    silenceMs: busyTimeoutMs + SILENCE_MS,
    onSession: () => writer.forget(),
  });
  const begin = beginning(busyTimeoutMs, frozenMs);
  const writer: Writer = new Writer({
    address,
    connection: writing,
    clock,
    begin,
    // Inside the transaction, NOTIFY would hold a lock of the whole server's through the disk sync.
    ring: `NOTIFY "${schema}", '${ownRing}'`,
    isClosed: () => stage === 'closed',
    isWindingDown: () => stage !== 'open',
  });
  const read: Query = (text, values) => reading.persist((query) => query(text, values));
  const reader = gatheringReader(createReader(read, schema, clock));

  function windDown(): void {
    if (stage !== 'open') return;
    stage = 'windingDown';
    // A server that has gone silent looks to the writer like a lock that is held. A read tells them apart.
    let hasAnswered = true;
    const answered = () => (hasAnswered = true);
    rollCall = setInterval(() => {
      if (!hasAnswered) return void close();
      hasAnswered = false;
      read('SELECT').then(answered, answered);
    }, frozenMs).unref();
  }

  async function close(): Promise<void> {
    stage = 'closed';
    clearInterval(rollCall);
    reading.close();
    writing.close();
  }

  try {
    const id = await reading.persist((query) => bringUpToDate(query, address, begin));
    // This sets the clock.
    await reader.soonestTimers(0);
    stage = 'open';
    return {
      ...reader,
      id,
      server: { clock, windDown },
      begin: () => writer.begin(),
      openUpkeep: async () => (await import('./upkeep.js')).postgresUpkeep(address, begin),
      listen(onRing) {
        const listener = { onRing };
        listeners.add(listener);
        if (address.listens && !hasListened)
          reading.persist(async (query) => listenOn(query)).catch(() => {});
        hasListened = address.listens;
        return () => void listeners.delete(listener);
      },
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Every setting ends with the transaction, so none is left on a pooler's connection, or lost by it. */
function beginning(busyTimeoutMs: number, frozenMs: number): string {
  return `BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL lock_timeout = ${busyTimeoutMs};
    SET LOCAL idle_in_transaction_session_timeout = ${frozenMs};
    SET LOCAL tcp_user_timeout = ${frozenMs};
    SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`;
}
