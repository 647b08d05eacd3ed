import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import type { Clock } from '../../../base/clock.js';
import { systemClock } from '../../os/system-clock.js';
import { storeClosed } from '../faults.js';
import type { Address } from './address.js';
import { isConnectionFault, refusalOf, toStoreError, unusableUrl } from './faults.js';
import { fromStored, toStored } from './text.js';

const CONNECT_MS = 10_000;
export const SILENCE_MS = 15_000;
/** For TCP keep-alive. The system's default is two hours, and a router forgets an idle connection within minutes. */
const KEEP_ALIVE_MS = 10_000;
const FIRST_PAUSE_MS = 25;
const LONGEST_PAUSE_MS = 1000;

const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);
types.setTypeParser(pg.types.builtins.TEXT, fromStored);

declare module 'pg' {
  // The driver has these, and its types leave them out.
  interface Client {
    ref(): void;
    unref(): void;
  }
}

/** Runs SQL on one server session. Of several statements, it gives the rows of all. */
export type Query = <Row extends object>(text: string, values?: unknown[]) => Promise<Row[]>;

interface ConnectionOptions {
  /** How long to go on trying while the server cannot be reached, asked at each failure. By default, not at all. */
  retryForMs?(): number;
  /** A server that says nothing for this long is taken for gone. */
  silenceMs?: number;
  onNotification?(payload: string | undefined): void;
  /** Called as each session begins, the first and any that replaces a lost one. */
  onSession?(query: Query): void;
}

/** One connection, made when it is needed and again after it is lost. While idle it keeps no process alive. */
export class Connection {
  readonly #address: Address;
  readonly #options: ConnectionOptions;
  #current: { client: pg.Client; query: Promise<Query> } | undefined;
  #isClosed = false;

  constructor(address: Address, options: ConnectionOptions = {}) {
    this.#address = address;
    this.#options = options;
  }

  /** Runs `work`, and runs it again on a new session if the old is lost. It fails with the port's errors. */
  async withRetry<T>(work: (query: Query) => Promise<T>): Promise<T> {
    let failingSince: number | undefined;
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
      try {
        return await work(await this.#session());
      } catch (error) {
        if (this.#isClosed) throw storeClosed(this.#address.label);
        // Counted from the first failure, since finding that one session is dead may take the whole limit.
        failingSince ??= performance.now();
        const mayRetry = performance.now() - failingSince < (this.#options.retryForMs?.() ?? 0);
        if (!mayRetry || !isConnectionFault(error)) throw toStoreError(error, this.#address.label);
      }
      await sleep(pauseMs * (0.5 + Math.random() / 2));
    }
  }

  /** Fails whatever is under way. The server rolls back what is open. */
  close(): void {
    this.#isClosed = true;
    if (this.#current) this.#drop(this.#current.client);
  }

  #session(): Promise<Query> {
    if (this.#isClosed) throw storeClosed(this.#address.label);
    if (this.#current) return this.#current.query;
    const client = newClient(this.#address);
    client.on('error', () => this.#drop(client));
    client.on('notification', ({ payload }) => this.#options.onNotification?.(payload));
    this.#current = { client, query: this.#connect(client) };
    return this.#current.query;
  }

  async #connect(client: pg.Client): Promise<Query> {
    await client.connect().catch((error: unknown) => {
      this.#drop(client);
      throw refusalOf(error, this.#address.label) ?? error;
    });
    const { silenceMs = SILENCE_MS } = this.#options;
    let running = 0;
    const query: Query = async <Row extends object>(text: string, values?: unknown[]) => {
      if (this.#isClosed) throw storeClosed(this.#address.label);
      if (running++ === 0) client.ref();
      const watchdog = setTimeout(() => this.#drop(client, 'the server has gone silent'), silenceMs);
      try {
        const results = [await client.query<Row>(text, values?.map(toStored))].flat();
        return results.flatMap(({ rows }) => rows);
      } catch (error) {
        if (isConnectionFault(error)) this.#drop(client);
        throw error;
      } finally {
        clearTimeout(watchdog);
        if (--running === 0) client.unref();
      }
    };
    client.unref();
    this.#options.onSession?.(query);
    return query;
  }

  #drop(client: pg.Client, why?: string): void {
    if (this.#current?.client !== client) return;
    this.#current = undefined;
    // The driver's `end` alone would wait for the queries under way, and for a server that may be gone.
    if (why === undefined) client.connection.end();
    client.connection.stream.destroy(why === undefined ? undefined : new Error(why));
  }
}

function newClient({ connectionString, label }: Address): pg.Client {
  try {
    return new pg.Client({
      connectionString,
      fallback_application_name: 'handraise',
      connectionTimeoutMillis: CONNECT_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: KEEP_ALIVE_MS,
      pipeline: true,
      types,
    });
  } catch (error) {
    throw unusableUrl(error, label);
  }
}

/** The server's time, so that hosts whose own clocks differ agree on every deadline. It lags by half a round trip. */
export class ServerClock implements Clock {
  #offsetMs = 0;

  /** Call it as soon as `serverNow` has arrived. */
  set(serverNow: number): void {
    this.#offsetMs = serverNow - this.monotonicNow();
  }

  now = (): number => Math.floor(this.monotonicNow() + this.#offsetMs);
  monotonicNow = (): number => systemClock.monotonicNow();
  after: Clock['after'] = (...timer) => systemClock.after(...timer);
}
