import { coalesce } from '../../base/coalesce.js';
import { HandraiseError, toError } from '../../base/error.js';
import type { TurnRecord } from '../../machines/conch/protocol.js';
import type { Engine } from '../engine/engine.js';
import type { OutsideFloor, Outsider, Presence } from '../ports/outside-floor.js';
import { conchKind, type ConchMessage, type StoredConch } from './conch-kind.js';
import { deadlineOf } from './conch-status.js';

/** In real time. Programs outside the store ring no bell, so their files are polled. */
export const OUTSIDE_POLL_MS = 50;

/** Keeps a conch and an outside floor in step. The chart decides among our turns; the floor, between us and them. */
export class Bridge {
  readonly #engine: Engine;
  readonly #name: string;
  readonly #floor: OutsideFloor;
  /** The ids by which this process waits, speaks or asks. */
  readonly #parties = new Set<string>();
  readonly #refresh: () => void;
  #latest: StoredConch | undefined;
  #stopFollowing: (() => void) | undefined;
  #isSending = false;

  constructor(engine: Engine, name: string, floor: OutsideFloor) {
    this.#engine = engine;
    this.#name = name;
    this.#floor = floor;
    this.#refresh = coalesce(
      () => this.#readAndMirror(),
      (error) => engine.warn(error),
    );
    // Whichever process ends a turn takes it down, even one that only answers a prompt and exits.
    engine.onCommit({ kind: conchKind, id: name }, (conch) => this.#mirror(conch));
  }

  /** The conch as it was last seen. It is kept up to date while a party attends. */
  get latest(): StoredConch | undefined {
    return this.#latest;
  }

  get holderEnvironment(): Readonly<Record<string, string>> {
    return this.#floor.holderEnvironment;
  }

  outsider(): (Outsider & { outside: string }) | undefined {
    const outsider = this.#translatingFaults(() => this.#floor.outsider());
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
        // A prompt's end can be heard before its turn's, and nothing would now bring that news.
        this.#refresh();
      }
      this.#mirror(this.#latest);
    };
  }

  /** Takes the outside floor for the conch's grantee. While that fails, the grant's time does not run out. */
  take(conch: StoredConch): boolean {
    const { turn } = conch.snapshot.context;
    if (!turn) return false;
    const isTaken = this.#translatingFaults(() => {
      this.#floor.retract(turn.token - 1);
      return this.#floor.take(presenceOf(conch, turn));
    });
    if (isTaken) return true;
    const leftMs = (deadlineOf(conch) ?? 0) - this.#engine.clock.now();
    if (leftMs < (turn.holder.terms.grantMs * 2) / 3)
      this.#send({ type: 'postpone', ticket: turn.holder.ticket });
    return false;
  }

  /**
   * Whether the turn that is live may be heard. A wait for a human goes on when an outsider takes the floor from
   * it, as from a dead asker, so this takes the floor back if it can.
   */
  regain(conch: StoredConch): boolean {
    const { turn } = conch.snapshot.context;
    if (turn && conch.snapshot.hasTag('awaitsHuman'))
      return this.#translatingFaults(() => this.#floor.take(presenceOf(conch, turn)));
    return (this.outsider()?.state ?? 'granted') === 'granted';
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
  #mirror(conch: StoredConch | undefined, { isJustRead = false } = {}): void {
    if (!conch) return;
    this.#latest = conch;
    const { turn, lastToken } = conch.snapshot.context;
    try {
      this.#floor.retract(turn ? turn.token - 1 : lastToken);
      if (!turn || !this.#hasPartIn(conch, turn)) return this.#floor.stepAside();
      if (conch.snapshot.hasTag('claimable')) return this.#claimForPrompt(conch, turn);
      if (this.#floor.show(presenceOf(conch, turn))) return;
      // Another of our processes may have ended the turn and taken it down, with the news still on its way.
      if (isJustRead) this.#onTakenDown(conch, turn);
      else this.#refresh();
    } catch (error) {
      this.#engine.warn(this.#fault(error));
    }
  }

  async #readAndMirror(): Promise<void> {
    const reader = await this.#engine.read();
    this.#mirror(await reader.get(conchKind, this.#name), { isJustRead: true });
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

  /** A wait for a human outlasts the loss of the outside floor. A turn that was begun untied never had it. */
  #onTakenDown(conch: StoredConch, turn: TurnRecord): void {
    if (conch.snapshot.hasTag('awaitsHuman') || !turn.holder.terms.shared)
      this.#floor.take(presenceOf(conch, turn));
    else this.#send({ type: 'bump', by: this.#floor.name, token: turn.token });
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

  #translatingFaults<T>(call: () => T): T {
    try {
      return call();
    } catch (error) {
      throw this.#fault(error);
    }
  }

  #fault(cause: unknown): HandraiseError {
    if (cause instanceof HandraiseError) return cause;
    return new HandraiseError(
      'store_failed',
      `The conch "${this.#name}" cannot use the files of ${this.#floor.name}: ${toError(cause).message}. Mend that, or untie the conch in the config.`,
      { cause },
    );
  }
}

function presenceOf(conch: StoredConch, { token, holder }: TurnRecord): Presence {
  const who = { turn: token, session: holder.session };
  const until = deadlineOf(conch) ?? 0;
  if (conch.snapshot.matches('awaitingHuman')) return { state: 'awaitingHuman', until, ...who };
  return conch.snapshot.matches('held') ? { state: 'held', until, ...who } : { state: 'active', ...who };
}
