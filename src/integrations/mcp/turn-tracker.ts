import type { Conch, ConchHolder, Turn } from '../../index.js';

type TakeResult =
  | { status: 'acquired' | 'cancelled' }
  | { status: 'pending'; ticket?: string; holder?: ConchHolder | null }
  | { status: 'stale' };

/** One client's place at a conch, kept between its calls: a ticket while it waits, and then a turn. */
export class TurnTracker {
  readonly #conch: Conch;
  readonly #waitMs: number;
  #place: { session: string; ticket: string } | undefined;
  #held: { session: string; turn: Turn } | undefined;
  #taking: { done: Promise<TakeResult>; stop: AbortController } | undefined;

  constructor(conch: Conch, waitMs: number) {
    this.#conch = conch;
    this.#waitMs = waitMs;
  }

  /** The session in whose name it has the floor. */
  get holdingSession(): string | undefined {
    return this.#held?.turn.signal.aborted ? undefined : this.#held?.session;
  }

  /** A ticket can only be the one that this client was given. */
  async take(session: string, ticket: string | undefined, signal: AbortSignal): Promise<TakeResult> {
    if (this.holdingSession !== undefined) return { status: 'acquired' };
    if (ticket !== undefined && ticket !== this.#place?.ticket) return { status: 'stale' };
    if (this.#taking) return { status: 'pending', ticket: this.#place?.ticket };
    const stop = new AbortController();
    this.#taking = { done: this.#waitInLine(session, AbortSignal.any([signal, stop.signal])), stop };
    const taking = await this.#taking.done.finally(() => (this.#taking = undefined));
    // A client that showed no ticket need not know that its old place lapsed, so it joins the line again.
    return taking.status === 'stale' && ticket === undefined ? this.take(session, ticket, signal) : taking;
  }

  /** Gives up the turn or the place in line. `lost` is why a turn had already ended. */
  async leave(): Promise<{ hadAny: boolean; lost?: unknown }> {
    const wasTaking = this.#taking !== undefined;
    this.#taking?.stop.abort();
    await this.#taking?.done.catch(() => {});
    const hadAny = wasTaking || this.#place !== undefined || this.holdingSession !== undefined;
    const lost: unknown = this.#held?.turn.signal.reason;
    await this.#giveUp();
    return { hadAny, lost };
  }

  async #waitInLine(session: string, signal: AbortSignal): Promise<TakeResult> {
    const conch = this.#conch;
    // A plain try comes first, since only that re-enters a turn that the server was started inside.
    let outcome = this.#place ? undefined : await conch.acquire(session, { wait: 0, signal });
    if (outcome?.status !== 'acquired' && !signal.aborted) {
      const place = (this.#place ??= { session, ticket: (await conch.enqueue(session)).ticket });
      outcome = await conch.acquire(place.session, { ticket: place.ticket, wait: this.#waitMs, signal });
    }
    if (outcome?.status === 'acquired')
      this.#held = { session: this.#place?.session ?? session, turn: outcome.turn };
    if (!outcome || signal.aborted) {
      await this.#giveUp();
      return { status: 'cancelled' };
    }
    if (outcome.status === 'timedOut')
      return { status: 'pending', ticket: this.#place?.ticket, holder: outcome.holder };
    this.#place = undefined;
    return { status: outcome.status };
  }

  async #giveUp(): Promise<void> {
    const [place, held] = [this.#place, this.#held];
    this.#place = this.#held = undefined;
    await Promise.all([place && this.#conch.leave(place.ticket), held?.turn.release()]);
  }
}
