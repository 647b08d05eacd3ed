import type { TurnRecord } from '../../machines/conch-protocol.js';
import type { Engine } from '../engine/engine.js';
import { conchKind, type ConchMessage, type StoredConch } from './conch-kind.js';
import { deadlineOf } from './conch-status.js';
import type { OutsideFloor, Outsider, Presence } from './outside-floor.js';

/** Real time: outsiders ring no bell. */
export const OUTSIDE_POLL_MS = 50;

/** Keeps a conch and an outside floor in step. The chart decides among our turns; the floor, between us and them. */
export class Bridge {
  readonly #engine: Engine;
  readonly #name: string;
  readonly #floor: OutsideFloor;
  /** The ids by which this process waits, speaks or asks. */
  readonly #parties = new Set<string>();
  #latest: StoredConch | undefined;
  #stopFollowing: (() => void) | undefined;
  #isSending = false;

  constructor(engine: Engine, name: string, floor: OutsideFloor) {
    this.#engine = engine;
    this.#name = name;
    this.#floor = floor;
    // Whichever process ends a turn takes it down, even one that only answers a prompt and exits.
    engine.onCommit({ kind: conchKind, id: name }, (conch) => this.#mirror(conch));
  }

  outsider(): (Outsider & { outside: string }) | undefined {
    const outsider = this.#floor.outsider();
    return outsider && { outside: this.#floor.name, ...outsider };
  }

  /** Follows the conch on the party's behalf, until the returned function is called. The conch must exist. */
  attend(party: string): () => void {
    this.#stopFollowing ??= this.#follow();
    this.#parties.add(party);
    this.#mirror(this.#latest);
    return () => {
      if (!this.#parties.delete(party)) return;
      if (this.#parties.size === 0) {
        this.#stopFollowing?.();
        this.#stopFollowing = undefined;
      }
      this.#mirror(this.#latest);
    };
  }

  /** Takes the outside floor for the conch's grantee. While that fails, the grant's time does not run out. */
  take(conch: StoredConch): boolean {
    const { turn } = conch.snapshot.context;
    if (!turn) return false;
    this.#floor.retract(turn.token - 1);
    if (this.#floor.take({ turn: turn.token, session: turn.holder.session, state: 'active' })) return true;
    const leftMs = (deadlineOf(conch) ?? 0) - this.#engine.clock.now();
    if (leftMs < (turn.holder.terms.grantMs * 2) / 3)
      this.#send({ type: 'postpone', ticket: turn.holder.ticket });
    return false;
  }

  #follow(): () => void {
    const stopWatching = this.#engine.watch(
      { kind: conchKind, id: this.#name },
      { next: (conch) => this.#mirror(conch), error: (error) => this.#engine.warn(error) },
    );
    const poll = setInterval(() => this.#mirror(this.#latest), OUTSIDE_POLL_MS).unref();
    return () => {
      stopWatching();
      clearInterval(poll);
    };
  }

  /** Works from the state alone, so that a step which was missed or failed is made good by the next. */
  #mirror(conch: StoredConch | undefined): void {
    if (!conch) return;
    this.#latest = conch;
    const { turn, lastToken } = conch.snapshot.context;
    try {
      this.#floor.retract(turn ? turn.token - 1 : lastToken);
      if (!turn || !this.#hasPartIn(conch, turn)) this.#floor.stepAside();
      else if (conch.snapshot.hasTag('claimable')) this.#claimForPrompt(conch, turn);
      else this.#show(conch, turn);
    } catch (error) {
      this.#engine.warn(error);
    }
  }

  /** A prompt has no process of its own, so whoever is present acts for it. */
  #hasPartIn({ snapshot }: StoredConch, { speakers }: TurnRecord): boolean {
    if (snapshot.hasTag('claimable') || snapshot.hasTag('awaitsHuman')) return this.#parties.size > 0;
    return speakers.some(({ token }) => this.#parties.has(token));
  }

  #claimForPrompt(conch: StoredConch, { holder }: TurnRecord): void {
    if (holder.kind === 'prompt' && this.take(conch))
      this.#send({ type: 'promptClaim', ticket: holder.ticket });
  }

  #show(conch: StoredConch, turn: TurnRecord): void {
    const presence = presenceOf(conch, turn);
    // A wait for a human outlasts the loss of the outside floor, and shows itself again when it can.
    if (this.#floor.show(presence) || presence.state === 'awaitingHuman') return;
    this.#send({ type: 'bump', by: this.#floor.name, token: turn.token });
  }

  /** One at a time: the poll would otherwise repeat an event that only waits for the lock. */
  #send(event: ConchMessage): void {
    if (this.#isSending) return;
    this.#isSending = true;
    void this.#engine
      .send({ kind: conchKind, id: this.#name }, event)
      .catch((error: unknown) => this.#engine.warn(error))
      .finally(() => (this.#isSending = false));
  }
}

function presenceOf(conch: StoredConch, { token, holder }: TurnRecord): Presence {
  const who = { turn: token, session: holder.session };
  const until = deadlineOf(conch) ?? 0;
  if (conch.snapshot.matches('awaitingHuman')) return { state: 'awaitingHuman', until, ...who };
  return conch.snapshot.matches('held') ? { state: 'held', until, ...who } : { state: 'active', ...who };
}
