import { setTimeout as pause } from 'node:timers/promises';
import { anyAborted, onAbort } from '../../base/abort.js';
import type { Duration } from '../../base/duration.js';
import { closedError } from '../../base/error.js';
import { randomId } from '../../base/random-id.js';
import { signalsWith } from '../../base/scope.js';
import { WaitLimit } from '../../base/wait-limit.js';
import type { ProcessIdentity } from '../../machines/owner.js';
import { GaveUp, ifGaveUp } from '../engine/stall.js';
import { untilCommitted } from '../engine/until-committed.js';
import { OUTSIDE_POLL_MS } from './bridge.js';
import type { ConchClient } from './conch-client.js';
import type { StoredConch } from './conch-kind.js';
import { describeHolder, type ConchHolder } from './conch-status.js';
import { LiveTurn, skippedTurn } from './live-turn.js';
import { TurnLost, type Turn } from './turn.js';
import { isOfferedTo, isSpeaker, placeOf } from './waiters.js';

export interface AcquireOptions {
  /** How long this caller waits in line. By default, 5 minutes. */
  wait?: Duration;
  /** Speaks out of turn rather than wait. It has no effect while a human is awaited. */
  skip?: boolean;
  /** Stops the waiting. It does nothing to a turn that has been acquired. */
  signal?: AbortSignal;
  /** Waits in the place that `enqueue` gave. The ticket keeps its place if this wait ends first. */
  ticket?: string;
}

/** `stale` is for a ticket alone: it is unknown, used, lapsed or another session's. */
export interface AcquireRefusal {
  status: 'timedOut' | 'cancelled' | 'stale';
  holder: ConchHolder | null;
  /** Who has the floor and why, or what became of the caller's place. */
  reason: string;
}

export type AcquireOutcome<Held = Turn> = { status: 'acquired'; turn: Held } | AcquireRefusal;

/** @internal Whom an acquire is for: this process, or an agent that speaks through it. */
export interface Caller<Held> {
  /** The process whose death ends its wait and its turn. With none, its lease decides. */
  process(): Promise<ProcessIdentity | undefined>;
  /** The turn that it is inside. */
  enclosingToken(): number | undefined;
  turn(conch: StoredConch, speaker: string, stopAttending: () => void): Held;
  /** Absent if it may not speak out of turn. */
  skippedTurn?(session: string): Held;
}

/** @internal */
export const thisProcess = (client: ConchClient): Caller<Turn> => ({
  process: () => client.engine.processes.self(),
  enclosingToken: () => client.enclosingToken(),
  turn: (...acquired) => new LiveTurn(client, ...acquired),
  skippedTurn: (session) => skippedTurn(client, session),
});

/** @internal One call of `acquire`: it joins the line, waits, and then claims the turn or leaves. */
export class Acquirer<Held> {
  readonly #client: ConchClient;
  readonly #caller: Caller<Held>;
  readonly #session: string;
  readonly #options: AcquireOptions;
  readonly #signals: readonly AbortSignal[];
  readonly #waitLimit: WaitLimit;
  /** Its id as a speaker and, unless it came with a ticket, as a waiter. */
  readonly #id = randomId();
  readonly #ticket: string;
  #stopAttending = () => {};

  constructor(client: ConchClient, caller: Caller<Held>, session: string, options: AcquireOptions) {
    this.#client = client;
    this.#caller = caller;
    this.#session = session;
    this.#options = options;
    this.#ticket = options.ticket ?? this.#id;
    this.#signals = signalsWith(options.signal);
    const { wait = client.config.conch.waitMs } = options;
    this.#waitLimit = WaitLimit.of(client.engine.clock, { wait }).orUntil(this.#signals);
  }

  async acquire(): Promise<AcquireOutcome<Held>> {
    const client = this.#client;
    if (anyAborted(this.#signals))
      return this.#read().then(
        (conch) => this.#refusal(conch),
        (error: unknown) => ifGaveUp(error) ?? this.#stalled(),
      );
    const process = await this.#caller.process();
    // Queued within the abort itself, so that `close()` flushes it after whatever this caller has sent.
    const stopListening = onAbort([client.closing], () => void this.#leave());
    try {
      const outcome = await (this.#options.ticket === undefined
        ? this.#request(process)
        : this.#redeem(process));
      if (outcome.status === 'acquired') return outcome;
      if (client.closing.aborted) throw closedError();
      await client.engine.within(this.#waitLimit, this.#leave()).catch(ifGaveUp);
      return outcome;
    } catch (error) {
      if (client.closing.aborted) throw error instanceof GaveUp ? closedError() : error;
      void this.#leave();
      return ifGaveUp(error) ?? this.#stalled();
    } finally {
      stopListening();
    }
  }

  async #request(process: ProcessIdentity | undefined): Promise<AcquireOutcome<Held>> {
    const client = this.#client;
    const place = {
      ticket: this.#id,
      kind: 'caller',
      session: this.#session,
      process,
      terms: client.terms,
    } as const;
    const skip = this.#options.skip && client.bridge?.outsider()?.state !== 'awaitingHuman';
    const { actor, receipt } = await client.send(
      {
        type: 'request',
        place,
        token: this.#caller.enclosingToken(),
        skip,
      },
      this.#waitLimit,
    );
    const skipped = receipt?.status === 'skipped' && this.#caller.skippedTurn?.(this.#session);
    if (skipped) return { status: 'acquired', turn: skipped };
    this.#attend();
    // A turn that awaits a human may have lost the outside floor, and then entering it is not enough.
    const maySpeak = receipt?.status === 'acquired' && !actor.snapshot.hasTag('awaitsHuman');
    return maySpeak ? this.#turn(actor) : this.#waitInLine(actor, process);
  }

  async #redeem(process: ProcessIdentity | undefined): Promise<AcquireOutcome<Held>> {
    const conch = await this.#read();
    const place = conch && placeOf(this.#ticket, conch);
    if (!conch || place?.kind !== 'ticket' || place.session !== this.#session) return this.#placeLost(conch);
    this.#attend();
    return this.#waitInLine(conch, process);
  }

  async #waitInLine(conch: StoredConch, process: ProcessIdentity | undefined): Promise<AcquireOutcome<Held>> {
    const client = this.#client;
    const speaker = { token: this.#id, processes: process ? [process] : [] };
    const claim = { type: 'claim', ticket: this.#ticket, session: this.#session, speaker } as const;
    const isGuest = isSpeaker(this.#id, conch) || placeOf(this.#ticket, conch)?.guestOf !== undefined;
    const stopPolling = client.holderPoller.start();
    try {
      for (;;) {
        // An offer that is out of date is harmless, since the claim is what decides.
        conch = await client.waiters.untilNews(this.#ticket, conch, this.#waitLimit);
        if (client.closing.aborted) throw closedError();
        if (anyAborted(this.#signals)) return this.#refusal(conch);
        const hasEntered = isSpeaker(this.#id, conch);
        if (hasEntered && (client.bridge?.regain(conch) ?? true)) return this.#turn(conch);
        if (!hasEntered && !placeOf(this.#ticket, conch)) {
          // A guest is sent out when the wait for the human ends. One that has yet to speak still wants a turn.
          return isGuest && !this.#lossIn(conch) ? this.#request(process) : this.#placeLost(conch);
        }
        if (isOfferedTo(this.#ticket, conch) && (client.bridge?.take(conch) ?? true)) {
          const { actor, receipt } = await client.send(claim, this.#waitLimit);
          if (receipt?.status === 'acquired') return this.#turn(actor);
          // The offer has been withdrawn since the read, but the caller may still have its place.
          conch = actor;
        } else if (this.#waitLimit.isOver) {
          return this.#refusal(conch);
        } else {
          await pause(OUTSIDE_POLL_MS);
          conch = client.bridge?.latest ?? conch;
        }
      }
    } finally {
      stopPolling();
    }
  }

  #read(): Promise<StoredConch | undefined> {
    return this.#client.engine.within(this.#waitLimit, this.#client.readTurn());
  }

  #turn(conch: StoredConch): AcquireOutcome<Held> {
    if (this.#client.closing.aborted) throw closedError();
    if (anyAborted(this.#signals))
      return { status: 'cancelled', holder: null, reason: 'The wait was cancelled.' };
    return { status: 'acquired', turn: this.#caller.turn(conch, this.#id, this.#stopAttending) };
  }

  #refusal(conch: StoredConch | undefined): AcquireRefusal {
    // A caller that has entered the turn is kept out by an outsider alone.
    const holder = this.#client.holderOf(conch && isSpeaker(this.#id, conch) ? undefined : conch);
    const status = anyAborted(this.#signals) ? 'cancelled' : 'timedOut';
    return {
      status,
      holder,
      reason: holder ? describeHolder(holder) : 'The wait ended just as the conch came free.',
    };
  }

  #stalled(): AcquireRefusal {
    const status = anyAborted(this.#signals) ? 'cancelled' : 'timedOut';
    return { status, holder: null, reason: 'The store was locked or away until the wait ended.' };
  }

  #placeLost(conch: StoredConch | undefined): AcquireRefusal {
    const holder = this.#client.holderOf(conch);
    if (this.#options.ticket !== undefined) {
      return {
        status: 'stale',
        holder,
        reason: "The ticket is unknown, used, lapsed or another session's. Join the queue again.",
      };
    }
    return { status: 'cancelled', holder, reason: TurnLost.from(this.#lossIn(conch)).message };
  }

  #lossIn(conch: StoredConch | undefined) {
    return conch?.snapshot.context.losses.findLast(({ ticket }) => ticket === this.#ticket);
  }

  #attend(): void {
    this.#stopAttending = this.#client.bridge?.attend(this.#id) ?? this.#stopAttending;
  }

  /** Gives up whatever this caller has got: its place, an offer, or a turn that came too late. */
  async #leave(): Promise<void> {
    const client = this.#client;
    await untilCommitted(client, () =>
      client.send({ type: 'leave', ticket: this.#id }, client.engine.untilClosing),
    );
    this.#stopAttending();
  }
}
