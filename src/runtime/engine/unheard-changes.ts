import type { JournalRow, StoreReader } from './store.js';

type Change = Pick<JournalRow, 'seq' | 'kind' | 'id' | 'to'>;

/**
 * The changes that this process has made or read before a journal tail has come to them. If a failover loses just
 * those, the journal looks sound to the tail, while its reader waits on a state that is gone.
 */
export class UnheardChanges {
  readonly #store: StoreReader;
  readonly #bySeq = new Map<number, Change>();
  #passedSeq = 0;
  #lastSeq = 0;

  constructor(store: StoreReader) {
    this.#store = store;
  }

  /** How far the journal is known to reach. It is 0 if nothing is unheard. */
  get lastSeq(): number {
    return this.#lastSeq;
  }

  add(change: Change): void {
    if (change.seq <= this.#passedSeq || this.#bySeq.has(change.seq)) return;
    this.#bySeq.set(change.seq, change);
    this.#lastSeq = Math.max(this.#lastSeq, change.seq);
  }

  /** Nothing up to that `seq` is looked for from now on. */
  pass(seq: number): void {
    if (seq <= this.#passedSeq) return;
    this.#passedSeq = seq;
    this.#forget((change) => change.seq <= seq);
  }

  /** Whether one of them is gone, going by a read of the journal. `endsEarly` says that it fell short of `lastSeq`. */
  async isAnyLost(entries: JournalRow[], { endsEarly }: { endsEarly: boolean }): Promise<boolean> {
    const doubted = new Set(endsEarly ? await this.#pastTheHead() : []);
    for (const entry of entries) {
      const change = this.#bySeq.get(entry.seq);
      if (change && signatureOf(change) !== signatureOf(entry)) doubted.add(change);
    }
    if (doubted.size === 0) return false;
    // A damaged or imported row may disagree with the journal too, and that is no reason to fail every waiter.
    for (const { kind, id, seq, to } of doubted) {
      const row = await this.#store.getActor(kind, id);
      if (row?.changedSeq !== seq || row.state !== to) return true;
    }
    this.#forget((change) => doubted.has(change));
    return false;
  }

  /** A prune may have taken their entries, but it never lowers the head. */
  async #pastTheHead(): Promise<Change[]> {
    const earlier = [...this.#bySeq.values()];
    const head = await this.#store.journalHead();
    return earlier.filter(({ seq }) => seq > head);
  }

  #forget(isDone: (change: Change) => boolean): void {
    this.#lastSeq = 0;
    for (const change of this.#bySeq.values()) {
      if (isDone(change)) this.#bySeq.delete(change.seq);
      else this.#lastSeq = Math.max(this.#lastSeq, change.seq);
    }
  }
}

const signatureOf = ({ kind, id, to }: Change) => asStored([kind, id, to]);

/** A store gives back only well-formed text as it was written. */
export const asStored = (fields: unknown[]): string => fields.join().toWellFormed().replaceAll('\uFFFD', '');
