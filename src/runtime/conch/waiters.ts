import type { WaitLimit } from '../../base/wait-limit.js';
import type { Place } from '../../machines/conch/protocol.js';
import type { Engine } from '../engine/engine.js';
import { conchKind, type StoredConch } from './conch-kind.js';

export const isOfferedTo = (ticket: string, { snapshot }: StoredConch): boolean =>
  snapshot.context.turn?.holder.ticket === ticket && snapshot.hasTag('claimable');

export const isSpeaker = (id: string, { snapshot }: StoredConch): boolean =>
  !!snapshot.context.turn?.speakers.some(({ token }) => token === id);

/** A grantee has its place until it takes up the turn. */
export function placeOf(ticket: string, conch: StoredConch): Place | undefined {
  const { turn, queue } = conch.snapshot.context;
  return isOfferedTo(ticket, conch) ? turn?.holder : queue.findLast((place) => place.ticket === ticket);
}

const hasNewsFor = (ticket: string, conch: StoredConch) =>
  isOfferedTo(ticket, conch) || !placeOf(ticket, conch);

interface Waiter {
  /** The `changedSeq` of the conch as it last saw it. An earlier state may not have its place yet. */
  seenSeq: number;
  resolve(conch: StoredConch): void;
  reject(error: unknown): void;
}

/** The callers in this process that stand in one conch's queue. They share a watch, which wakes only those with news. */
export class Waiters {
  readonly #engine: Engine;
  readonly #name: string;
  /** Several acquires may show one ticket. */
  readonly #byTicket = new Map<string, Set<Waiter>>();
  #stopWatching: (() => void) | undefined;
  #latest: StoredConch | undefined;

  constructor(engine: Engine, name: string) {
    this.#engine = engine;
    this.#name = name;
  }

  /** The conch once the ticket is offered the turn or is out of the queue, or as it is when the limit is reached. */
  async untilNews(ticket: string, seen: StoredConch, waitLimit: WaitLimit): Promise<StoredConch> {
    if (hasNewsFor(ticket, seen)) return seen;
    const news = await waitLimit.wait<StoredConch>((resolve, reject) =>
      this.#add(ticket, { seenSeq: seen.row.changedSeq, resolve, reject }),
    );
    return news ?? this.#engine.lastLook(seen, waitLimit, { waiters: false });
  }

  #add(ticket: string, waiter: Waiter): () => void {
    this.#stopWatching ??= this.#watch();
    const endWait = this.#engine.beginWait();
    const sharers = this.#byTicket.get(ticket) ?? new Set();
    this.#byTicket.set(ticket, sharers.add(waiter));
    const latest = this.#latest;
    if (latest && latest.row.changedSeq > waiter.seenSeq && hasNewsFor(ticket, latest))
      waiter.resolve(latest);
    return () => {
      endWait();
      if (sharers.delete(waiter) && sharers.size === 0) this.#byTicket.delete(ticket);
      if (this.#byTicket.size === 0) this.#stopWatching?.();
    };
  }

  #all(): Waiter[] {
    return [...this.#byTicket.values()].flatMap((sharers) => [...sharers]);
  }

  #watch(): () => void {
    const stopWatching = this.#engine.watch(
      { kind: conchKind, id: this.#name },
      {
        next: (conch) => this.#wake(conch),
        error: (error) => {
          stop();
          for (const waiter of this.#all()) waiter.reject(error);
        },
      },
    );
    const stop = () => {
      this.#stopWatching = this.#latest = undefined;
      stopWatching();
    };
    return stop;
  }

  #wake(conch: StoredConch): void {
    const { changedSeq } = conch.row;
    // The store has been restored to an earlier state, so no later one is on its way.
    if (changedSeq < (this.#latest?.row.changedSeq ?? 0))
      for (const waiter of this.#all()) waiter.seenSeq = 0;
    this.#latest = conch;
    for (const ticket of this.#ticketsWithNews(conch)) {
      for (const waiter of this.#byTicket.get(ticket) ?? [])
        if (waiter.seenSeq <= changedSeq) waiter.resolve(conch);
    }
  }

  /** Nearly always that is the grantee or nobody, which a count shows more cheaply than a search for each. */
  #ticketsWithNews(conch: StoredConch): string[] {
    const { turn, queue } = conch.snapshot.context;
    const grantee = turn?.holder.ticket ?? '';
    const offered = this.#byTicket.has(grantee) && isOfferedTo(grantee, conch) ? [grantee] : [];
    const queued = queue.filter(({ ticket }) => this.#byTicket.has(ticket));
    if (offered.length + queued.length === this.#byTicket.size) return offered;
    const stillQueued = new Set(queued.map(({ ticket }) => ticket));
    return [...this.#byTicket.keys()].filter((ticket) => !stillQueued.has(ticket));
  }
}
