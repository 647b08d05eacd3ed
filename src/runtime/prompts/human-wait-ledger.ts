import { createStore } from '@xstate/store';
import type { Clock } from '../../base/clock.js';
import { longestWaitMs } from '../../base/limits.js';

const KEPT_SESSIONS = 256;

interface Account {
  /** The human wait up to `countedTo`. */
  totalMs: number;
  countedTo: number;
  /** For each open window, the time at which it stops counting even if it stays open. */
  windowEnds: number[];
}

/** Every open window began by `countedTo`, so together they cover one stretch, and overlaps count once. */
const coveredUntil = ({ countedTo, windowEnds }: Account) =>
  windowEnds.reduce((a, b) => Math.max(a, b), countedTo);

const totalAt = (account: Account, now: number) =>
  account.totalMs + Math.min(now, coveredUntil(account)) - account.countedTo;

function openAccount(now: number) {
  const context: Account = { totalMs: 0, countedTo: now, windowEnds: [] };
  return createStore({
    context,
    on: {
      opened: (account, { at, endsAt }: { at: number; endsAt: number }) => ({
        totalMs: totalAt(account, at),
        countedTo: at,
        windowEnds: [...account.windowEnds, endsAt],
      }),
      closed: (account, { at, endsAt }: { at: number; endsAt: number }) => ({
        totalMs: totalAt(account, at),
        countedTo: at,
        windowEnds: account.windowEnds.toSpliced(account.windowEnds.indexOf(endsAt), 1),
      }),
    },
  });
}

interface Entry {
  account: ReturnType<typeof openAccount>;
  /** Open windows and running deadlines. An entry in use is never dropped. */
  users: number;
}

/** How long each session of this process has waited on a human, by the monotonic clock. */
export class HumanWaitLedger {
  readonly #clock: Clock;
  /** Least recently used first. */
  readonly #entries = new Map<string, Entry>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  totalMs(session: string): number {
    const account = this.#entries.get(session)?.account.getSnapshot().context;
    return account ? totalAt(account, this.#clock.monotonicNow()) : 0;
  }

  /** How much longer the session's open windows will count, if none of them closes. */
  stillCoveredMs(session: string): number {
    const account = this.#entries.get(session)?.account.getSnapshot().context;
    return account ? Math.max(0, coveredUntil(account) - this.#clock.monotonicNow()) : 0;
  }

  /** Returns a function that closes the window, to be called once. */
  openWindow(session: string, expiresInMs: number): () => void {
    const entry = this.#use(session);
    const at = this.#clock.monotonicNow();
    const endsAt = at + longestWaitMs(expiresInMs);
    entry.account.send({ type: 'opened', at, endsAt });
    return () => {
      entry.account.send({ type: 'closed', at: this.#clock.monotonicNow(), endsAt });
      this.#release(entry);
    };
  }

  /** Tells the listener when a window of the session opens or closes. Returns a function that stops it, to be called once. */
  watch(session: string, listener: () => void): () => void {
    const entry = this.#use(session);
    const subscription = entry.account.subscribe(listener);
    return () => {
      subscription.unsubscribe();
      this.#release(entry);
    };
  }

  #use(session: string): Entry {
    const entry = this.#entries.get(session) ?? {
      account: openAccount(this.#clock.monotonicNow()),
      users: 0,
    };
    entry.users++;
    this.#entries.delete(session);
    this.#entries.set(session, entry);
    this.#dropIdle();
    return entry;
  }

  #release(entry: Entry): void {
    entry.users--;
    this.#dropIdle();
  }

  #dropIdle(): void {
    for (const [session, { users }] of this.#entries) {
      if (this.#entries.size <= KEPT_SESSIONS) return;
      if (users === 0) this.#entries.delete(session);
    }
  }
}
