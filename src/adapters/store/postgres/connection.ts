import { setTimeout as sleep } from 'node:timers/promises';
import type { Clock } from '../../../base/clock.js';
import { systemClock } from '../../os/system-clock.js';
import { storeClosed } from '../faults.js';
import type { Address } from './address.js';
import { isConnectionFault, NO_PRIMARY, onlyStandbys, toStoreError } from './faults.js';
import type { Server } from './servers.js';
import { Session, type Query, type SessionOptions } from './session.js';

export type { Query };

const FIRST_PAUSE_MS = 25;
const LONGEST_PAUSE_MS = 1000;
/** A primary can be demoted with its sessions left open, and would then give stale reads for ever. */
const CHECK_ROLE_EVERY_MS = 1000;

interface ConnectionOptions extends SessionOptions {
  /** How long to go on trying while the server cannot be reached, asked at each failure. By default, not at all. */
  retryForMs?(): number;
  /** Whether it is of no use on a standby. */
  isForWriting?: boolean;
  /** Called as each session begins, the first and any that replaces a lost one. */
  onSession?(query: Query): void;
}

/** A session, and what it was last known to be on. */
interface Link {
  session: Session;
  isReadOnly: boolean;
  check: { at: number; sightings: number; passed: Promise<void> };
}

/** One connection to the primary, made when it is needed and again after it is lost or the primary has changed. */
export class Connection {
  readonly #address: Address;
  readonly #options: ConnectionOptions;
  #session: Session | undefined;
  #link: Link | undefined;
  #connecting: Promise<Link> | undefined;
  #isClosed = false;

  constructor(address: Address, options: ConnectionOptions = {}) {
    this.#address = address;
    this.#options = options;
  }

  /** As far as is known. */
  get isConnected(): boolean {
    return this.#link?.session.isLost === false;
  }

  /** Runs `work`, and runs it again on a new session if the old is lost. It fails with the port's errors. */
  async withRetry<T>(work: (query: Query) => Promise<T>): Promise<T> {
    let failingSince: number | undefined;
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
      try {
        const link = await this.#currentLink();
        // The check shares the round trip of the work's first query.
        const [, result] = await Promise.all([this.#checkRole(link), work(this.#queryOn(link))]);
        return result;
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

  /** Gives up the session, with whatever it holds. The next use makes another. */
  drop(why: string): void {
    this.#link?.session.end(why);
  }

  /** Fails whatever is under way. The server rolls back what is open. */
  close(): void {
    this.#isClosed = true;
    this.#session?.end();
  }

  #queryOn({ session }: Link): Query {
    return async (...request) => {
      if (this.#isClosed) throw storeClosed(this.#address.label);
      return session.query<never>(...request);
    };
  }

  async #currentLink(): Promise<Link> {
    // Another connection has found the primary.
    if (this.#link?.isReadOnly && this.#address.servers.needsPrimary) this.#link.session.end();
    if (this.#link && !this.#link.session.isLost) return this.#link;
    return (this.#connecting ??= this.#connect().finally(() => (this.#connecting = undefined)));
  }

  /** Rejects if the server has been demoted or promoted. Work that begins while a check is under way shares it. */
  #checkRole(link: Link): Promise<void> {
    const { sightings } = this.#address.servers;
    const { session, isReadOnly, check } = link;
    if (check.sightings === sightings && performance.now() - check.at < CHECK_ROLE_EVERY_MS)
      return check.passed;
    const passed = session
      .isReadOnly()
      .then((isReadOnlyNow) => {
        if (isReadOnlyNow !== isReadOnly) throw new Error('the server has changed its role');
      })
      .catch((error: unknown) => {
        session.end();
        throw error;
      });
    link.check = { at: performance.now(), sightings, passed };
    return passed;
  }

  async #connect(): Promise<Link> {
    const { servers } = this.#address;
    const { session, server, isReadOnly } = await this.#findServer();
    if (!isReadOnly) servers.notePrimary(server);
    const check = { at: performance.now(), sightings: servers.sightings, passed: Promise.resolve() };
    const link = (this.#link = { session, isReadOnly, check });
    this.#options.onSession?.(this.#queryOn(link));
    return link;
  }

  /** The first server that takes writes, or else a standby if that will do. */
  async #findServer() {
    const { servers, label } = this.#address;
    const failures: unknown[] = [];
    let standby: Server | undefined;
    for (const server of servers.inOrder) {
      try {
        const found = await this.#logIn(server);
        if (!found.isReadOnly) return found;
        found.session.end();
        standby ??= server;
      } catch (error) {
        failures.push(error);
      }
    }
    // A refusal says more than a server that is down, and waiting will not mend it.
    const refusal = failures.find((error) => !isConnectionFault(error));
    if (refusal || !standby) throw refusal ?? failures[0];
    if (servers.needsPrimary) throw new Error(NO_PRIMARY);
    if (this.#options.isForWriting) throw onlyStandbys(label);
    return this.#logIn(standby);
  }

  async #logIn(server: Server) {
    if (this.#isClosed) throw storeClosed(this.#address.label);
    const session = (this.#session = new Session(this.#address, server, this.#options));
    try {
      const { isReadOnly } = await session.open();
      return { session, server, isReadOnly };
    } catch (error) {
      session.end();
      throw error;
    }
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
