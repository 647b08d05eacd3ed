import type { Context } from '../context.js';
import { actorKey } from '../engine/actor-kind.js';
import type { ActorName, ActorRow, StoreReader } from '../engine/store.js';
import type { Amendment, StoreUpkeep } from '../engine/store-upkeep.js';
import type { TransactionContext } from '../engine/transaction.js';
import { jobKind } from '../jobs/job-kind.js';
import { transactionContext } from './upkeep.js';

/** Gives those of the rows that nothing depends on. It is called under the write lock. */
type RowFilter = (rows: ActorRow[], locked: StoreReader) => Promise<ActorRow[]>;

export async function keepWhere<T>(items: readonly T[], test: (item: T) => Promise<boolean>): Promise<T[]> {
  // In parallel, so that a server gets the reads in one batch.
  const verdicts = await Promise.all(items.map(test));
  return items.filter((_, index) => verdicts[index]);
}

/** One run of a prune: its cut-off, its small transactions and its tally. A dry run only remembers what would go. */
export class Pruning {
  readonly context: Context;
  readonly txContext: TransactionContext;
  /** What changed after this time stays. */
  readonly cutOff: number;
  readonly actors = new Map<string, number>();
  events = 0;
  readonly #upkeep: StoreUpkeep;
  readonly #wouldGo: Set<string> | undefined;

  constructor(context: Context, upkeep: StoreUpkeep, cutOff: number, dryRun: boolean) {
    this.context = context;
    this.txContext = transactionContext(context);
    this.cutOff = cutOff;
    this.#upkeep = upkeep;
    this.#wouldGo = dryRun ? new Set() : undefined;
  }

  async isOld(reader: StoreReader, { changedSeq }: ActorRow): Promise<boolean> {
    const [lastChange] = await reader.readJournal(changedSeq - 1, 1);
    return lastChange !== undefined && lastChange.at <= this.cutOff;
  }

  /** The actor, unless it has gone or would have. */
  async remaining(reader: StoreReader, { kind, id }: ActorName): Promise<ActorRow | undefined> {
    return this.#wouldGo?.has(actorKey(kind, id)) ? undefined : reader.getActor(kind, id);
  }

  /** Removes the rows that are old, unchanged since they were read, and pass `filter`. Gives those. */
  async removeActors(finished: ActorRow[], filter: RowFilter): Promise<ActorRow[]> {
    const { store, children, engine } = this.context;
    const old = await keepWhere(finished, (row) => this.isOld(store, row));
    if (old.length === 0) return [];
    let removedActors: ActorRow[] = [];
    await this.#amend(async (locked) => {
      const isUnchanged = async (row: ActorRow) =>
        (await this.remaining(locked, row))?.changedSeq === row.changedSeq;
      removedActors = await filter(await keepWhere(old, isUnchanged), locked);
      return { removedActors };
    });
    for (const { kind, id } of removedActors) {
      this.actors.set(kind, (this.actors.get(kind) ?? 0) + 1);
      if (this.#wouldGo) this.#wouldGo.add(actorKey(kind, id));
      else if (kind === jobKind.machine.id)
        await children.removeLogs(id).catch((error: unknown) => engine.warn(error));
    }
    return removedActors;
  }

  async removeEntries(removedEntries: number[]): Promise<void> {
    if (removedEntries.length > 0) await this.#amend(async () => ({ removedEntries }));
    this.events += removedEntries.length;
  }

  async #amend(plan: (locked: StoreReader) => Promise<Amendment>): Promise<void> {
    this.context.closing.throwIfAborted();
    await (this.#wouldGo ? plan(this.context.store) : this.#upkeep.amend(plan));
  }
}
