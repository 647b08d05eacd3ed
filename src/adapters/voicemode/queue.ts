import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, opendirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { Outsider } from '../../runtime/ports/outside-floor.js';
import { isRunning, signatureField, turnOf, type Signature } from './author.js';
import { timeField, toLocalTime } from './local-time.js';
import { LockedFile } from './locked-file.js';
import { readSmallFile, replaceSmallFile, unlessMissing } from './small-file.js';

/** voicemode's default. */
const GRANT_MS = 30_000;
const MOST_ENTRIES = 1000;

const waiterSchema = z.object({
  session_id: z.string().max(1024),
  seq: z.int(),
  pid: z.int().nullish(),
  mode: z.string().catch('wait'),
  expires: timeField,
  handraise: signatureField,
});
const grantSchema = z.object({ session_id: z.string(), granted_at: timeField });

type Waiter = z.output<typeof waiterSchema> & { path: string };

/** voicemode's line of waiters, and its grant: the one waiter who may take the lock next. */
export class Queue {
  readonly #folder: string;
  readonly #counterPath: string;
  readonly #grantPath: string;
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
    this.#grantPath = join(home, 'conch.grant');
    this.#ours = ours;
  }

  /** The outsider who has been promised the floor. A grant to any of our processes is good for all. */
  grantee(): Outsider | undefined {
    const grant = this.#grant();
    if (!grant || grant.hasLapsed || this.#isOurs(grant.waiter)) return undefined;
    const { waiter, since, until } = grant;
    return { state: 'granted', session: waiter.session_id, pid: waiter.pid ?? undefined, since, until };
  }

  /** Takes a place, or keeps it. If the counter is busy, the next call does. */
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

  /** Gives up this process's place, if it is for a turn up to this one. A grant that it had passes on. */
  leave(upToTurn = Infinity): void {
    if (this.#waitsFor === undefined || this.#waitsFor > upToTurn) return;
    const hadGrant = this.#remove(({ session_id }) => session_id === this.#id);
    this.#waitsFor = undefined;
    if (hadGrant) this.grantNext();
  }

  /** One of our turns has the floor, which uses up the place of every process that waited for it. */
  noteTaken(): void {
    this.#remove((waiter) => this.#isOurs(waiter));
    this.#waitsFor = undefined;
  }

  /** Leaves out waiters in callback mode: their grant never lapses, and we could not tell them of it. */
  grantNext(): void {
    const grant = this.#grant();
    if (grant && !grant.hasLapsed) return;
    const next = this.#waiters().find(
      ({ mode, session_id }) => mode === 'wait' && session_id !== grant?.waiter.session_id,
    );
    if (!next) return;
    const { session_id, seq } = next;
    replaceSmallFile(this.#grantPath, { session_id, seq, granted_at: toLocalTime(Date.now()) });
  }

  /** Returns whether one of them had the grant. */
  #remove(isLeaving: (waiter: Waiter) => boolean): boolean {
    const leavers = this.#entries().filter(isLeaving);
    const grantedTo = this.#readGrant()?.session_id;
    const hadGrant = leavers.some(({ session_id }) => session_id === grantedTo);
    if (hadGrant) rmSync(this.#grantPath, { force: true });
    for (const { path } of leavers) rmSync(path, { force: true });
    return hadGrant;
  }

  #grant() {
    const grant = this.#readGrant();
    const waiter = grant && this.#waiters().find(({ session_id }) => session_id === grant.session_id);
    if (!waiter) return undefined;
    const since = grant.granted_at;
    const until = waiter.mode === 'wait' && since !== undefined ? since + GRANT_MS : undefined;
    return { waiter, since, until, hasLapsed: Date.now() > (until ?? Infinity) };
  }

  #readGrant() {
    return grantSchema.safeParse(readSmallFile(this.#grantPath)?.json).data;
  }

  /** A remote waiter has no pid, and lives by its heartbeat. */
  #waiters(): Waiter[] {
    return this.#entries().filter(({ pid, expires = Infinity }) =>
      typeof pid === 'number' ? isRunning(pid) : Date.now() <= expires,
    );
  }

  /** First in line first, dead or alive. */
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
