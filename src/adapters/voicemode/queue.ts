import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, opendirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { Outsider } from '../../runtime/ports/outside-floor.js';
import { unlessMissing } from '../os/system-calls.js';
import { isRunning, signatureField, timeField, toLocalTime, turnOf, type Signature } from './fields.js';
import { LockedFile, readSmallFile, replaceSmallFile } from './files.js';

/** How long an offer stands, by voicemode's default. */
const OFFER_MS = 30_000;
const MOST_ENTRIES = 1000;

const waiterSchema = z.object({
  session_id: z.string().max(1024),
  seq: z.int(),
  pid: z.int().nullish(),
  mode: z.string().catch('wait'),
  expires: timeField,
  handraise: signatureField,
});
const offerSchema = z.object({ session_id: z.string(), granted_at: timeField });

type Waiter = z.output<typeof waiterSchema> & { path: string };

/** voicemode's line of waiters, and its offer (the file `conch.grant`): the one waiter who may take the lock next. */
export class Queue {
  readonly #folder: string;
  readonly #counterPath: string;
  readonly #offerPath: string;
  readonly #ours: Signature;
  /** voicemode keeps one place for each session id, and a name of ours could be one of its own. */
  readonly #id = `handraise-${randomUUID()}`;
  /** The turn for which this process stands in line. */
  #waitsFor: number | undefined;
  /** The file of its latest place. voicemode may have removed it. */
  #placePath: string | undefined;

  constructor(home: string, ours: Signature) {
    this.#folder = join(home, 'conch.queue.d');
    this.#counterPath = join(home, 'conch.queue.seq');
    this.#offerPath = join(home, 'conch.grant');
    this.#ours = ours;
  }

  /** The outsider who has been offered the floor. An offer to any of our processes is good for all. */
  offeredTo(): Outsider | undefined {
    const offer = this.#offer();
    if (!offer || offer.hasLapsed || this.#isOurs(offer.waiter)) return undefined;
    const { waiter, since, until } = offer;
    return { state: 'granted', session: waiter.session_id, pid: waiter.pid ?? undefined, since, until };
  }

  /** Takes a place in line, or keeps it. If the counter is locked, that is left to the next call. */
  join(turn: number): void {
    this.#waitsFor = turn;
    if (this.#placePath !== undefined && existsSync(this.#placePath)) return;
    mkdirSync(this.#folder, { recursive: true });
    const seq = this.#nextSeq(this.#entries().at(-1)?.seq ?? 0);
    if (seq === undefined) return;
    this.#placePath = join(this.#folder, `${String(seq).padStart(6, '0')}-${this.#id}.json`);
    replaceSmallFile(this.#placePath, {
      session_id: this.#id,
      seq,
      agent: 'handraise',
      project_path: null,
      voice: null,
      pid: process.pid,
      mode: 'wait',
      requested_at: toLocalTime(Date.now()),
      expires: null,
      handraise: { ...this.#ours, turn },
    });
  }

  /** Gives up this process's place, if it is for a turn up to this one. An offer that it had passes on. */
  leave(upToTurn = Infinity): void {
    if (this.#waitsFor === undefined || this.#waitsFor > upToTurn) return;
    const hadOffer = this.#remove(({ session_id }) => session_id === this.#id);
    this.#waitsFor = undefined;
    if (hadOffer) this.offerToNext();
  }

  /** One of our turns has the floor, which uses up the place of every process that waited for it. */
  noteTaken(): void {
    this.#remove((waiter) => this.#isOurs(waiter));
    this.#waitsFor = undefined;
  }

  /** Skips waiters in callback mode: an offer to them never lapses, and we could not tell them of it. */
  offerToNext(): void {
    const offer = this.#offer();
    if (offer && !offer.hasLapsed) return;
    const next = this.#waiters().find(
      ({ mode, session_id }) => mode === 'wait' && session_id !== offer?.waiter.session_id,
    );
    if (!next) return;
    const { session_id, seq } = next;
    replaceSmallFile(this.#offerPath, { session_id, seq, granted_at: toLocalTime(Date.now()) });
  }

  /** Removes these waiters, and returns whether one of them had the offer. */
  #remove(isLeaving: (waiter: Waiter) => boolean): boolean {
    const leavers = this.#entries().filter(isLeaving);
    const offeredId = this.#readOffer()?.session_id;
    const hadOffer = leavers.some(({ session_id }) => session_id === offeredId);
    if (hadOffer) rmSync(this.#offerPath, { force: true });
    for (const { path } of leavers) rmSync(path, { force: true });
    return hadOffer;
  }

  #offer() {
    const offer = this.#readOffer();
    const waiter = offer && this.#waiters().find(({ session_id }) => session_id === offer.session_id);
    if (!waiter) return undefined;
    const since = offer.granted_at;
    const until = waiter.mode === 'wait' && since !== undefined ? since + OFFER_MS : undefined;
    return { waiter, since, until, hasLapsed: Date.now() > (until ?? Infinity) };
  }

  #readOffer() {
    return offerSchema.safeParse(readSmallFile(this.#offerPath)?.json).data;
  }

  /** A remote waiter has no pid, and lives by its heartbeat. */
  #waiters(): Waiter[] {
    return this.#entries().filter(({ pid, expires = Infinity }) =>
      typeof pid === 'number' ? isRunning(pid) : Date.now() <= expires,
    );
  }

  /** Every waiter in order, dead or alive. */
  #entries(): Waiter[] {
    const entries = namesIn(this.#folder).flatMap((name) => {
      const path = join(this.#folder, name);
      const { data } = waiterSchema.safeParse(name.endsWith('.json') && readSmallFile(path)?.json);
      return data ? [{ ...data, path }] : [];
    });
    return entries.sort((a, b) => a.seq - b.seq);
  }

  #nextSeq(lastInLine: number): number | undefined {
    const counter = LockedFile.tryLock(this.#counterPath, { create: true });
    if (!counter) return undefined;
    try {
      const seq = Math.max(lastInLine, z.int().catch(0).parse(counter.read().json)) + 1;
      counter.write(seq);
      return seq;
    } finally {
      counter.close();
    }
  }

  #isOurs({ handraise }: Waiter): boolean {
    return turnOf(handraise, this.#ours) !== undefined;
  }
}

function namesIn(path: string): string[] {
  const folder = unlessMissing(() => opendirSync(path));
  if (!folder) return [];
  try {
    const names: string[] = [];
    for (let entry; names.length < MOST_ENTRIES && (entry = folder.readSync());) names.push(entry.name);
    return names;
  } finally {
    folder.closeSync();
  }
}
