import type { AnyStateMachine } from 'xstate';
import { coalesce } from '../../base/coalesce.js';
import { randomId } from '../../base/random-id.js';
import type { Owner } from '../../machines/owner.js';
import type { Address, StoredActor } from './actor-kind.js';
import type { Engine } from './engine.js';
import type { Payloads, Sent, Unstamped } from './transaction.js';
import { untilCommitted, type Committer } from './until-committed.js';

/** Of a lease's length. It covers the lag of this host's idea of the server's time, and a late timer. */
const MARGIN = 0.1;

export const CUT_OFF = 'Its lease could not be renewed in time, and may pass to another host.';

/** What this process claims something with. Every later act shows the token. */
export async function newOwner({ processes }: Engine): Promise<Owner> {
  return { token: randomId(), processes: [await processes.self()] };
}

export interface LeaseTerms<M extends AnyStateMachine> {
  lengthMs: number;
  /** When the lease ends, by the actor as it was at `seenAt`. Nothing leaves the end where it was. */
  endOf(actor: StoredActor<M>, seenAt: number): number | undefined;
  /** Commits one renewal, and gives the actor afterwards. Absent if renewing is somebody else's job. */
  renew?(): Promise<StoredActor<M>>;
  /** By default a third of the length, so that one renewal may fail. */
  renewEveryMs?: number;
  /** The lease is about to end, and the work must stop now. */
  onCutOff(): void;
  /** For work that needs time to stop: called that long before `onCutOff`. */
  warning?: { beforeMs: number; onWarning(): void };
}

/**
 * The holder's side of a claim on an actor: a call, a turn, a job, an attempt or a notification. It renews the
 * lease, stops the holder before the lease ends, and reports until the store has heard. The chart decides the rest.
 *
 * A holder is cut off only on a server, where another host cannot probe it and goes by the lease alone. With a
 * store on this machine, a live holder keeps what it has. No timer here keeps the process alive.
 */
export class Lease<M extends AnyStateMachine> {
  /** Renewals never overlap: one that is asked for meanwhile follows. */
  readonly renewNow: () => void;
  readonly #holder: Committer;
  readonly #address: Address<M>;
  readonly #terms: LeaseTerms<M> | undefined;
  /** The warning and the cut-off, until each has been given. */
  readonly #alarms = new Set<{ leadMs: number; ring(): void; cancel?(): void }>();
  #cancelRenewal = () => {};
  #hasEnded = false;

  /** Work that always ends before its lease needs no terms. */
  constructor(holder: Committer, { kind, id }: Address<M>, terms?: LeaseTerms<M>) {
    this.#holder = holder;
    this.#address = { kind, id };
    this.#terms = terms;
    this.renewNow = coalesce(
      () => this.#renew(),
      (error) => holder.engine.warn(error),
    );
    if (!terms || !holder.engine.isOnServer) return;
    const { lengthMs, warning } = terms;
    const leadMs = MARGIN * lengthMs;
    if (warning) this.#alarms.add({ leadMs: leadMs + warning.beforeMs, ring: () => warning.onWarning() });
    this.#alarms.add({ leadMs, ring: () => terms.onCutOff() });
  }

  /** Takes the actor as its claim left it. If that is long ago, the holder is cut off before this returns. */
  start(claimed: StoredActor<M>): void {
    if (this.#terms?.renew) this.#renewLater(this.#terms.renewEveryMs ?? this.#terms.lengthMs / 3);
    this.observe(claimed);
  }

  /** Goes by the end that the store has, since word of a renewal may come long after it was made. */
  observe(actor: StoredActor<M>, seenAt = this.#holder.engine.clock.now()): void {
    const endsAt = this.#alarms.size > 0 ? this.#terms?.endOf(actor, seenAt) : undefined;
    if (endsAt !== undefined) this.endAt(endsAt);
  }

  endAt(endsAt: number): void {
    const { clock } = this.#holder.engine;
    for (const alarm of this.#alarms) {
      alarm.cancel?.();
      const ring = () => this.#alarms.delete(alarm) && alarm.ring();
      const leftMs = endsAt - alarm.leadMs - clock.now();
      if (leftMs > 0) alarm.cancel = clock.after(leftMs, ring, { background: true });
      else ring();
    }
  }

  /** For news that the store must get, such as a result: see `untilCommitted`. It works after `stop` too. */
  report(event: Unstamped<M>, payloads?: Payloads): Promise<Sent<M> | undefined> {
    return untilCommitted(this.#holder, () => this.#holder.engine.report(this.#address, event, payloads));
  }

  /** No renewal or cut-off follows. It tells the store nothing. */
  stop(): void {
    this.#hasEnded = true;
    this.#cancelRenewal();
    for (const alarm of this.#alarms) alarm.cancel?.();
    this.#alarms.clear();
  }

  #renewLater(everyMs: number): void {
    const renew = () => {
      this.#renewLater(everyMs);
      this.renewNow();
    };
    this.#cancelRenewal = this.#holder.engine.clock.after(everyMs, renew, { background: true });
  }

  async #renew(): Promise<void> {
    const sentAt = this.#holder.engine.clock.now();
    const renewed = this.#hasEnded ? undefined : await this.#terms?.renew?.();
    if (renewed) this.observe(renewed, sentAt);
  }
}

/** When the chart's delay of that name ends, if it is running. */
export function endOfDelay({ timers }: StoredActor, delay: string): number | undefined {
  return timers.find(({ id }) => id.startsWith(`xstate.after.${delay}.`))?.dueAt;
}
