import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { OutsideFloor, Outsider, Presence } from '../../runtime/ports/outside-floor.js';
import type { Signature } from './fields.js';
import { isLocked, LockedFile, readSmallFile, type SmallFile } from './files.js';
import { isLive, isUpToDate, parsePayload, payloadFor, type Payload } from './payload.js';
import { Queue } from './queue.js';

/** For this long after a change, whoever made it may be between two steps, such as an open and a flock. */
const SETTLE_MS = 250;
/** How long one of our processes has to take the flock over from another, or to let go of an ended turn's. */
const HANDOVER_MS = 1000;

/** The lock file at one moment. */
interface Reading {
  /** Absent if the file is empty, half-written or damaged. */
  payload: Payload | undefined;
  isSettled: boolean;
}

/** voicemode's lock file. An active turn keeps its flock; a hold or a wait for a human is the payload alone. */
export class VoicemodeFloor implements OutsideFloor {
  readonly name = 'voicemode';
  /** voicemode lets only its own pid into a hold. The turn keeps the lock file, so other speakers still wait. */
  readonly holderEnvironment = { VOICEMODE_CONCH_ENABLED: 'false' };
  readonly #home: string;
  readonly #path: string;
  readonly #ours: Signature;
  readonly #queue: Queue;
  #kept: { file: LockedFile; presence: Presence } | undefined;
  #stuck: { turn: number; since: number } | undefined;

  constructor(home: string, ours: Signature) {
    this.#home = home;
    this.#path = join(home, 'conch');
    this.#ours = ours;
    this.#queue = new Queue(home, ours);
  }

  outsider(): Outsider | undefined {
    return this.#outsiderIn(this.#read());
  }

  take(presence: Presence): boolean {
    const reading = this.#read();
    if (reading?.payload?.turn === presence.turn) return this.show(presence);
    if (reading?.payload) this.#evictIfStuck(reading.payload, presence.turn);
    const isTaken = !this.#outsiderIn(reading) && this.#claim(presence);
    if (isTaken) this.#queue.noteTaken();
    else this.#queue.join(presence.turn);
    return isTaken;
  }

  show(presence: Presence): boolean {
    if (this.#kept && !this.#kept.file.isAtPath()) this.#unlock();
    const reading = this.#read();
    if (!reading || !mayShowOver(reading, presence)) {
      this.#unlock();
      return false;
    }
    const { payload, isSettled } = reading;
    if (!payload && !isSettled && !this.#kept) return true;
    if (payload) this.#queue.leave();
    const needsFlock = presence.state === 'active' && !this.#kept;
    if (payload && isUpToDate(payload, presence) && !needsFlock) return true;

    const file = this.#lock();
    // A flock on the turn's own payload is that of another of our processes, which shows it for us all.
    if (!file) return payload !== undefined;
    return this.#write(file, presence, (latest) => mayShowOver(latest, presence));
  }

  stepAside(): void {
    this.#queue.leave();
    if (!this.#kept) return;
    // A flock cannot be handed over, so a short hold covers the gap until the turn's next speaker takes it.
    const hold = { ...this.#kept.presence, state: 'held', until: Date.now() + HANDOVER_MS } as const;
    const file = this.#lock();
    if (file) this.#write(file, hold, (latest) => mayShowOver(latest, hold));
  }

  retract(lastEndedTurn: number): void {
    this.#queue.leave(lastEndedTurn);
    const hasEnded = (turn = Infinity) => turn <= lastEndedTurn;
    const shown = this.#kept ? this.#kept.presence : this.#read()?.payload;
    if (!hasEnded(shown?.turn)) return;
    // If another of our processes has the flock, it takes the turn down when it hears of the end.
    const file = this.#lock();
    if (!file) return;
    let isOurs = false;
    try {
      const { payload } = this.#readingOf(file.read());
      isOurs = file.isAtPath() && (!payload || hasEnded(payload.turn));
      // Offered while the floor is still ours, or our own next turn could slip in ahead of the waiter.
      if (isOurs) this.#queue.offerToNext();
    } finally {
      if (isOurs) file.remove();
      else file.close();
    }
  }

  #outsiderIn(reading: Reading | undefined): Outsider | undefined {
    if (!reading) return this.#queue.offeredTo();
    const { payload, isSettled } = reading;
    if (!payload || !isLive(payload)) {
      // A file that is changing is not probed: the probe's own lock could make a voicemode process fail.
      const isBusy = (!payload && !isSettled) || isLocked(this.#path);
      return isBusy ? { state: 'active', session: 'unknown' } : this.#queue.offeredTo();
    }
    const { state, session, pid, stampedAt, until, turn } = payload;
    const isBusy = turn === undefined && (state !== 'active' || !isSettled || isLocked(this.#path));
    return isBusy ? { state, session, pid, since: stampedAt, until } : this.#queue.offeredTo();
  }

  #claim(presence: Presence): boolean {
    this.#unlock();
    mkdirSync(this.#home, { recursive: true });
    const file = LockedFile.tryLock(this.#path, { create: true });
    if (!file) return false;
    return this.#write(file, presence, ({ payload }) => {
      const isHeld = payload && payload.state !== 'active' && isLive(payload);
      return !isHeld || (payload.turn ?? Infinity) <= presence.turn;
    });
  }

  /** A process of ours that is stopped or stuck would keep the flock of its ended turn for ever. */
  #evictIfStuck(payload: Payload, nextTurn: number): void {
    const { state, turn = Infinity } = payload;
    if (turn >= nextTurn || state !== 'active' || !isLive(payload)) return;
    if (this.#stuck?.turn !== turn) this.#stuck = { turn, since: performance.now() };
    if (performance.now() - this.#stuck.since > HANDOVER_MS) rmSync(this.#path, { force: true });
  }

  /** Reads again first, now that the flock is ours. The flock is kept for an active turn, and released otherwise. */
  #write(file: LockedFile, presence: Presence, mayReplace: (latest: Reading) => boolean): boolean {
    try {
      if (!mayReplace(this.#readingOf(file.read()))) return false;
      file.write(payloadFor(presence, this.#ours));
      if (presence.state === 'active') this.#kept = { file, presence };
      return true;
    } finally {
      if (!this.#kept) file.close();
    }
  }

  /** The flock that is kept, or else a new one. Either way it is now the caller's to close. */
  #lock(): LockedFile | undefined {
    const file = this.#kept?.file ?? LockedFile.tryLock(this.#path);
    this.#kept = undefined;
    return file;
  }

  #unlock(): void {
    if (this.#kept) this.#lock()?.close();
  }

  #read(): Reading | undefined {
    const file = readSmallFile(this.#path);
    return file && this.#readingOf(file);
  }

  #readingOf({ json, changedAt }: SmallFile): Reading {
    return {
      payload: parsePayload(json, this.#ours),
      isSettled: Math.abs(Date.now() - changedAt) > SETTLE_MS,
    };
  }
}

/** A turn may overwrite its own payload, or a damaged one. */
const mayShowOver = ({ payload }: Reading, { turn }: Presence) => !payload || payload.turn === turn;
