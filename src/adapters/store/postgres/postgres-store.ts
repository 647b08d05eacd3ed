import { randomUUID } from 'node:crypto';
import type { Store } from '../../../runtime/engine/store.js';
import { parseAddress } from './address.js';
import { batchingReader } from './batching-reader.js';
import { Connection, ServerClock, type Query } from './connection.js';
import { bringUpToDate, inspect } from './format.js';
import { createReader } from './reader.js';
import { SILENCE_MS } from './session.js';
import { Writer } from './writer.js';

export interface PostgresStoreOptions {
  /** How long to wait for the write lock, or for a server that has gone away. The default is 30 s. */
  busyTimeoutMs?: number;
  /** How long the server lets this client say nothing while it holds the lock. The default is 5 s. */
  frozenMs?: number;
}

/** How long to retry an unreachable server, once the runtime is closing. */
const CLOSING_MS = 2000;
/** A commit that has been sent cannot be called back, so a longer wait for the lock is made without one. */
const OPTIMISTIC_LOCK_MS = 250;

/** Opens the store in the URL's namespace, or makes it. Its connections write, read and listen, and search. */
export async function openPostgresStore(url: string, options: PostgresStoreOptions = {}): Promise<Store> {
  const { busyTimeoutMs = 30_000, frozenMs = 5000 } = options;
  const address = parseAddress(url);
  const { schema } = address;
  const clock = new ServerClock();
  const listeners = new Set<{ onRing: () => void }>();
  const ownRing = randomUUID();
  let stage: 'opening' | 'open' | 'windingDown' | 'closed' = 'opening';
  let id = '';
  let hasListened = false;
  let transferProgress = 0;
  let ping: NodeJS.Timeout | undefined;

  // A wrong URL should fail at once, so nothing is retried before the server has answered once.
  const retryForMs = () => ({ opening: 0, open: busyTimeoutMs, windingDown: CLOSING_MS, closed: 0 })[stage];
  const onTransfer = () => transferProgress++;
  const ring = () => listeners.forEach(({ onRing }) => onRing());
  // Rings once the LISTEN is in effect, since nobody heard of what was committed before then.
  const listenOn = (query: Query) => void query(`LISTEN "${schema}"`).then(ring, () => {});

  const reading = new Connection(address, {
    retryForMs,
    onTransfer,
    onNotification: (sender) => sender !== ownRing && ring(),
    onSession: (query) => hasListened && listenOn(query),
  });
  const writing = new Connection(address, {
    retryForMs,
    onTransfer,
    isForWriting: true,
    silenceMs: busyTimeoutMs + SILENCE_MS,
    onSession: () => writer.forget(),
  });
  const searching = new Connection(address, { retryForMs });
  const begin = beginSql(busyTimeoutMs, frozenMs);
  const writer: Writer = new Writer({
    address,
    connection: writing,
    clock,
    begin,
    beginBriefly: beginSql(Math.min(busyTimeoutMs, OPTIMISTIC_LOCK_MS), frozenMs),
    frozenMs,
    // Inside the transaction, NOTIFY would hold a lock of the whole server's through the disk sync.
    ring: `NOTIFY "${schema}", '${ownRing}'`,
    storeId: () => id,
    isClosed: () => stage === 'closed',
    isWindingDown: () => stage !== 'open',
  });
  const read = retrying(reading);
  const reader = batchingReader(createReader(read, schema, clock));

  function windDown(): void {
    if (stage !== 'open') return;
    stage = 'windingDown';
    // A server that has gone silent looks to the writer like a lock that is held. A read tells them apart.
    let hasAnswered = true;
    const answered = () => (hasAnswered = true);
    ping = setInterval(() => {
      if (!hasAnswered) return void close();
      hasAnswered = false;
      read('SELECT').then(answered, answered);
    }, frozenMs).unref();
  }

  async function close(): Promise<void> {
    stage = 'closed';
    clearInterval(ping);
    for (const connection of [reading, writing, searching]) connection.close();
  }

  try {
    id = await reading.withRetry((query) => bringUpToDate(query, address, begin, busyTimeoutMs));
    // Reading the timers also sets `clock`.
    await reader.soonestTimers(0);
    stage = 'open';
    return {
      ...reader,
      id,
      server: { clock, windDown, transferProgress: () => transferProgress },
      begin: (wish) => writer.begin(wish),
      openUpkeep: async () => (await import('./upkeep.js')).postgresUpkeep(address, begin),
      openSearch: async () => (await import('./search.js')).postgresSearch(retrying(searching), schema),
      listen(onRing) {
        const listener = { onRing };
        listeners.add(listener);
        if (address.listens && !hasListened)
          reading.withRetry(async (query) => listenOn(query)).catch(() => {});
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

const retrying =
  (connection: Connection): Query =>
  (text, values) =>
    connection.withRetry((query) => query(text, values));

/** Every setting is local to the transaction, so that a pooler neither loses it nor passes it to another client. */
function beginSql(busyTimeoutMs: number, frozenMs: number): string {
  return `BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL lock_timeout = ${busyTimeoutMs};
    SET LOCAL idle_in_transaction_session_timeout = ${frozenMs};
    SET LOCAL tcp_user_timeout = ${frozenMs};
    SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`;
}

/** Whether the URL's namespace has a store. It makes none. */
export async function hasPostgresStore(url: string): Promise<boolean> {
  const address = parseAddress(url);
  const connection = new Connection(address);
  const { format } = await connection
    .withRetry((query) => inspect(query, address))
    .finally(() => connection.close());
  return format > 0;
}
