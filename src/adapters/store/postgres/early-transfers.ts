import type { Changes } from '../../../runtime/engine/store.js';
import type { Query } from './session.js';
import { fragmentsOf, uploadFragments, type Uploaded } from './upload.js';

/** For how long a transfer may keep the other writers waiting, before it is moved out of the lock. */
const PATIENCE_MS = 500;
/** After this many, a read is made under the lock: what it reads may change faster than the link can carry it. */
const MOST_DEFERRED_READS = 3;

const DIGEST = `encode(sha256(convert_to(found::text, 'UTF8')), 'hex') AS "rowDigest"`;

interface Digested {
  rowDigest?: string;
}

interface EarlyRead {
  text: string;
  values: unknown[] | undefined;
  found?: { rows: object[]; digests: string };
}

/**
 * What one batch of commands must move over the link before it takes the lock, so that a slow link holds up no
 * other host. Only running the commands tells what that is. So a transfer begins under the lock, and if it proves
 * slow, it is noted here and the transaction is given up. The engine then runs the same commands again.
 */
export class EarlyTransfers {
  readonly #reads = new Map<string, EarlyRead>();
  #deferredReads = 0;
  #fragments: string[] | undefined;

  /** Call it before the transaction begins. */
  async download(query: Query): Promise<void> {
    for (const read of this.#reads.values()) {
      if (read.found) continue;
      const rows = await query<Digested>(`SELECT found.*, ${DIGEST} FROM (${read.text}) found`, read.values);
      read.found = { digests: digestsOf(rows), rows };
      for (const row of rows) delete row.rowDigest;
    }
  }

  get hasUpload(): boolean {
    return this.#fragments !== undefined;
  }

  /** Call it inside the transaction, before the lock is taken. */
  upload(query: Query): Promise<Uploaded> {
    return uploadFragments(query, this.#fragments ?? []);
  }

  /** For reads under the lock. Rows that were downloaded early are used if the server still has the same. */
  reading(query: Query, giveUpLock: () => void): Query {
    return async <Row extends object>(text: string, values?: unknown[]) => {
      const key = this.#reads.size > 0 && keyOf(text, values);
      const early = key && this.#reads.get(key)?.found;
      if (early) {
        const now = await query<Digested>(`SELECT ${DIGEST} FROM (${text}) found`, values);
        // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the same statement gave these rows
        if (digestsOf(now) === early.digests) return early.rows as Row[];
      }
      return query<Row>(text, values, () => {
        if (this.#deferredReads++ >= MOST_DEFERRED_READS) return;
        this.#reads.set(keyOf(text, values), { text, values });
        giveUpLock();
      });
    };
  }

  /** Whether to give up the lock, with that part of the write sent in that time. If so, it is noted for next time. */
  defersWrite(changes: Changes, part: number, elapsedMs: number): boolean {
    const remainingMs = elapsedMs / part - elapsedMs;
    if (this.hasUpload || elapsedMs < PATIENCE_MS || remainingMs < PATIENCE_MS) return false;
    const fragments = fragmentsOf(changes);
    if (fragments.length > 0) this.#fragments = fragments;
    return this.hasUpload;
  }
}

const digestsOf = (rows: Digested[]) => rows.map(({ rowDigest }) => rowDigest).join();

const keyOf = (text: string, values: unknown[] | undefined) => JSON.stringify([text, values]);
