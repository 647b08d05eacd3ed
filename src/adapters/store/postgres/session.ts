import type { Client, ClientConfig } from 'pg';
import type { Address } from './address.js';
import { parseConnectionString, pg } from './driver.js';
import { isConnectionFault, refusalOf, serverTooOld, unusableUrl } from './faults.js';
import { passwordFromFile } from './password-file.js';
import { isSocket, type Server } from './servers.js';
import { fromStored, toStored } from './text.js';

export const SILENCE_MS = 15_000;
/** For TCP keep-alive. The system's default is two hours, and a router forgets an idle connection within minutes. */
const KEEP_ALIVE_MS = 10_000;
const SLOW_REPLY_MS = 500;
const LONG_STATEMENT = 8192;

const IS_READ_ONLY = `pg_is_in_recovery() OR current_setting('default_transaction_read_only')::boolean`;
/** All that 12 lacks is `gen_random_uuid`, and a store may have been made there with the one from pgcrypto. */
const IS_NEW_ENOUGH = `current_setting('server_version_num')::integer >=
  CASE WHEN EXISTS (SELECT 1 FROM pg_proc WHERE proname = 'gen_random_uuid') THEN 120000 ELSE 130000 END`;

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

/**
 * Runs SQL on one server session. Of several statements, it gives the rows of all. `onSlowReply` is called every
 * half second for which a reply has begun to arrive and has not ended.
 */
export type Query = <Row extends object>(
  text: string,
  values?: unknown[],
  onSlowReply?: () => void,
) => Promise<Row[]>;

export interface SessionOptions {
  /** A server that owes a reply and sends no byte for this long is taken for gone. */
  silenceMs?: number;
  onNotification?(payload: string | undefined): void;
  /** Called as a long statement has gone through, or more of a long reply has come. */
  onTransfer?(): void;
}

interface Request {
  values?: unknown[];
  onSlowReply?: () => void;
  silenceMs: number;
}

/** One login to one server, until it is lost. While idle it keeps no process alive. */
export class Session {
  readonly #address: Address;
  readonly #options: SessionOptions;
  readonly #client: Client;
  /** In the order of their replies. */
  readonly #running = new Set<Request>();
  #arrivingSince: number | undefined;
  #watchdog: NodeJS.Timeout | undefined;
  #isLost = false;

  constructor(address: Address, server: Server, options: SessionOptions) {
    this.#address = address;
    this.#options = options;
    this.#client = newClient(address, server);
    this.#client.on('error', () => this.end());
    this.#client.on('notification', ({ payload }) => options.onNotification?.(payload));
  }

  get isLost(): boolean {
    return this.#isLost;
  }

  async open(): Promise<{ isReadOnly: boolean }> {
    const { label, connectMs } = this.#address;
    await this.#client.connect().catch((error: unknown) => {
      throw refusalOf(error, label) ?? error;
    });
    this.#client.connection.stream.on('data', () => this.#onBytes());
    const [server] = await this.#run<{ version: string; isNewEnough: boolean; isReadOnly: boolean }>(
      `SELECT current_setting('server_version') AS version, ${IS_NEW_ENOUGH} AS "isNewEnough", ${IS_READ_ONLY} AS "isReadOnly"`,
      { silenceMs: connectMs },
    );
    if (!server?.isNewEnough) throw serverTooOld(label, server?.version);
    return server;
  }

  query: Query = (text, values, onSlowReply) =>
    this.#run(text, { values, onSlowReply, silenceMs: this.#options.silenceMs ?? SILENCE_MS });

  async isReadOnly(): Promise<boolean> {
    const [row] = await this.query<{ isReadOnly: boolean }>(`SELECT ${IS_READ_ONLY} AS "isReadOnly"`);
    return row?.isReadOnly !== false;
  }

  /** Fails whatever is under way, and the server rolls back what is open. With a reason, it says no goodbye. */
  end(why?: string): void {
    if (this.#isLost) return;
    this.#isLost = true;
    // The driver's `end` alone would wait for the queries under way, and for a server that may be gone.
    if (why === undefined) this.#client.connection.end();
    this.#client.connection.stream.destroy(why === undefined ? undefined : new Error(why));
  }

  #onBytes(): void {
    const [answered] = this.#running;
    if (!answered) return;
    this.#watchdog?.refresh();
    if (this.#arrivingSince !== undefined) this.#options.onTransfer?.();
    const now = performance.now();
    if (now - (this.#arrivingSince ??= now) < SLOW_REPLY_MS) return;
    this.#arrivingSince = now;
    answered.onSlowReply?.();
    // The server counts a transaction as idle from when it hands its reply to the network.
    if (!this.#isLost) this.query('SELECT').catch(() => {});
  }

  async #run<Row extends object>(text: string, request: Request): Promise<Row[]> {
    if (this.#running.add(request).size === 1) {
      this.#client.ref();
      this.#watchdog = setTimeout(() => this.end('the server has gone silent'), request.silenceMs);
    }
    try {
      const results = [await this.#client.query<Row>(text, request.values?.map(toStored))].flat();
      if (text.length > LONG_STATEMENT) this.#options.onTransfer?.();
      return results.flatMap(({ rows }) => rows);
    } catch (error) {
      if (isConnectionFault(error)) this.end();
      throw error;
    } finally {
      this.#running.delete(request);
      this.#arrivingSince = undefined;
      if (this.#running.size === 0) {
        clearTimeout(this.#watchdog);
        this.#watchdog = undefined;
        this.#client.unref();
      }
    }
  }
}

function newClient({ connectionString, connectMs, label }: Address, server: Server): Client {
  try {
    // The driver would parse the string itself, and let it override the host and the password.
    const { password, passfile, ...parsed } = parseConnectionString(connectionString);
    const fromFile = () =>
      passwordFromFile(
        { ...server, database: client.database, user: client.user },
        typeof passfile === 'string' ? passfile : undefined,
      );
    const client: Client = new pg.Client({
      fallback_application_name: 'handraise',
      connectionTimeoutMillis: connectMs,
      keepAlive: true,
      keepAliveInitialDelayMillis: KEEP_ALIVE_MS,
      pipeline: true,
      types,
      // The package's own `toClientConfig` would lose `ssl=no-verify`.
      // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the driver does the same with its string
      ...(parsed as ClientConfig),
      ...server,
      // As in libpq. A server speaks no TLS on a socket.
      ...(isSocket(server) && { ssl: false }),
      password: password || process.env.PGPASSWORD || fromFile,
    });
    return client;
  } catch (error) {
    throw unusableUrl(error, label);
  }
}
