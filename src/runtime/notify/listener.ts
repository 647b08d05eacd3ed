import { toError } from '../../base/error.js';
import { WaitLimit } from '../../base/wait-limit.js';
import { LISTENER_LEASE_MS } from '../../machines/listener/machine.js';
import type { Context } from '../context.js';
import { endOfDelay, Lease, newOwner } from '../engine/lease.js';
import { JOURNALLED_CHARACTERS, RateLimited, type Destination } from './delivery.js';
import { listenerKind, type StoredListener } from './listener-kind.js';
import { Outbox } from './outbox.js';

const FIRST_BACK_OFF_MS = 1000;
const LONGEST_BACK_OFF_MS = 30_000;

export interface ListenerTerms {
  id: string;
  destinations: (Destination & { channel: string })[];
  /** Hears the chat until `signal` aborts, and then ends within moments. To reject before that is to give the bot up for a while. */
  listen(signal: AbortSignal): Promise<void>;
  /** Takes the bot from a process that has it. */
  takesOver: boolean;
}

/**
 * Waits for its turn at one bot, and then both listens and sends for it. With one sender, a chat's messages keep
 * their order and its rate limit, and a process whose token is refused spoils no tries of one whose token is good.
 */
export class Listener {
  /** Resolves when this process has the bot, or has found that it cannot have it yet. */
  readonly started: Promise<void>;
  readonly #context: Context;
  readonly #terms: ListenerTerms;
  readonly #stopping = new AbortController();
  readonly #untilStopped: WaitLimit;
  readonly #ended: Promise<void>;
  #noteStart = () => {};

  constructor(context: Context, terms: ListenerTerms) {
    this.#context = context;
    this.#terms = terms;
    this.#untilStopped = this.#limitOf();
    this.started = new Promise((resolve) => (this.#noteStart = resolve));
    this.#ended = this.#takeTurns().finally(this.#noteStart);
  }

  /** It never rejects. */
  stop(): Promise<void> {
    this.#stopping.abort();
    return this.#ended;
  }

  #limitOf(wait?: number): WaitLimit {
    const { engine, closing } = this.#context;
    return WaitLimit.of(engine.clock, { wait }).orUntil([this.#stopping.signal, closing]);
  }

  async #takeTurns(): Promise<void> {
    const { engine } = this.#context;
    let { takesOver } = this.#terms;
    for (let backOffMs = FIRST_BACK_OFF_MS; !this.#untilStopped.isOver;) {
      const began = engine.clock.monotonicNow();
      try {
        const hadIt = await this.#takeTurn(takesOver);
        // It was taken from this process, and two that take over must not snatch it back and forth.
        takesOver = this.#terms.takesOver && !hadIt;
      } catch (error) {
        engine.warn(error);
        this.#noteStart();
        if (engine.clock.monotonicNow() - began > LONGEST_BACK_OFF_MS) backOffMs = FIRST_BACK_OFF_MS;
        // The pause is this process's own: another, with a better token or network, may take the bot at once.
        const askedMs = error instanceof RateLimited ? error.retryAfterMs : 0;
        await this.#limitOf(Math.max(backOffMs, askedMs)).wait(() => () => {});
        backOffMs = Math.min(2 * backOffMs, LONGEST_BACK_OFF_MS);
      }
    }
  }

  /** Serves the bot, and gives true. Or else waits until it is free. */
  async #takeTurn(takesOver: boolean): Promise<boolean> {
    const { engine } = this.#context;
    const { id, destinations } = this.#terms;
    const waitLimit = this.#untilStopped;
    const holder = await newOwner(engine);
    const channels = destinations.map(({ channel }) => channel);
    const claim = { type: takesOver ? 'takeOver' : 'claim', holder, channels } as const;
    // A look frees the bot of a holder that has died.
    await engine.within(waitLimit, engine.get(listenerKind, id));
    const { actor } = await engine.execute(
      async (tx) => {
        const stored = await tx.get(listenerKind, id);
        return stored ? tx.send(stored, claim) : tx.create(listenerKind, { id, input: undefined }, claim);
      },
      { waitLimit },
    );
    this.#noteStart();
    const hasIt = isHeldWith(actor, holder.token);
    if (hasIt) await this.#serve(actor, holder.token);
    else await engine.until(actor, ({ snapshot }) => snapshot.hasTag('claimable'), waitLimit);
    return hasIt;
  }

  async #serve(claimed: StoredListener, token: string): Promise<void> {
    const { engine, closing } = this.#context;
    const lost = new AbortController();
    const lease = new Lease(this.#context, claimed, {
      lengthMs: LISTENER_LEASE_MS,
      endOf: (actor) => (isHeldWith(actor, token) ? endOfDelay(actor, 'lease') : undefined),
      renew: async () => (await engine.send(claimed, { type: 'renew', token })).actor,
      onCutOff: () => lost.abort(),
    });
    const stopWatching = engine.watch(claimed, {
      next: (actor) => isHeldWith(actor, token) || lost.abort(),
      error: () => lost.abort(),
    });
    lease.start(claimed);
    const outboxes = this.#terms.destinations.map((destination) => new Outbox(this.#context, destination));

    const signal = AbortSignal.any([lost.signal, this.#stopping.signal, closing]);
    // A closing runtime takes reports for only a moment, so the release waits for nothing then.
    const untilClosing = WaitLimit.of(engine.clock, { signal: closing });
    const fault = await untilClosing.race(() => this.#terms.listen(signal)).catch(toError);
    const stopped = Promise.all(outboxes.map((outbox) => outbox.stop()));
    await untilClosing.race(() => stopped);
    stopWatching();
    lease.stop();

    if (fault && !signal.aborted) {
      await lease.report({ type: 'fail', token, reason: fault.message.slice(0, JOURNALLED_CHARACTERS) });
      throw fault;
    }
    await lease.report({ type: 'release', token });
  }
}

const isHeldWith = ({ snapshot }: StoredListener, token: string) =>
  snapshot.hasTag('owned') && snapshot.context.holder?.token === token;
