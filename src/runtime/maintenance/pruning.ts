import type { Context } from '../context.js';
import { actorKey, keyOf } from '../engine/actor-kind.js';
import type { ActorName, ActorRow, StoreReader } from '../engine/store.js';
import type { Amendment, StoreUpkeep } from '../engine/store-upkeep.js';
import type { TransactionContext } from '../engine/transaction.js';
import { jobKind } from '../jobs/job-kind.js';
import { promptKind } from '../prompts/prompt-kind.js';
import { emptying } from './prune-payloads.js';
import { transactionContext } from './upkeep.js';

/** Gives those of the rows that nothing depends on. It is called under the write lock. */
export type RowFilter = (rows: ActorRow[], locked: StoreReader) => Promise<ActorRow[]>;

export interface PruneMode {
  dryRun: boolean;
  keepDecisions: boolean;
}

/** What changed after `at` stays, and so does what changed from any consumer's `seq` on. */
export interface CutOff {
  at: number;
  unhandled: ReadonlyMap<string, number>;
}

export async function keepWhere<T>(items: readonly T[], test: (item: T) => Promise<boolean>): Promise<T[]> {
  // In parallel, so that a server gets the reads in one batch.
  const verdicts = await Promise.all(items.map(test));
  return items.filter((_, index) => verdicts[index]);
}

/** One run of a prune: its cut-off, its small transactions and its tally. A dry run only remembers what would go. */
export class Pruning {
  readonly context: Context;
  readonly txContext: TransactionContext;
  readonly cutOff: CutOff;
  /** The consumers for whose sake something old has stayed. */
  readonly waitsFor = new Set<string>();
  readonly keepsDecisions: boolean;
  readonly actors = new Map<string, number>();
  emptied = 0;
  events = 0;
  readonly #upkeep: StoreUpkeep;
  readonly #wouldGo: Set<string> | undefined;
  readonly #wouldBeEmptied = new Set<string>();

  constructor(context: Context, upkeep: StoreUpkeep, cutOff: CutOff, { dryRun, keepDecisions }: PruneMode) {
    this.context = context;
    this.txContext = transactionContext(context);
    this.cutOff = cutOff;
    this.keepsDecisions = keepDecisions;
    this.#upkeep = upkeep;
    this.#wouldGo = dryRun ? new Set() : undefined;
  }

  async isOld(reader: StoreReader, row: ActorRow): Promise<boolean> {
    const [lastChange] = await reader.readJournal(row.changedSeq - 1, 1);
    if (!lastChange) return false;
    const earlier = lastChange.event === 'prune' ? this.#prunedPrompt(row)?.lastChangeAt : undefined;
    return (earlier ?? lastChange.at) <= this.cutOff.at && this.isHandled(row.changedSeq);
  }

  /** Whether every consumer is past that entry. Call it for what would otherwise go. */
  isHandled(seq: number): boolean {
    const behind = [...this.cutOff.unhandled].filter(([, first]) => first <= seq);
    for (const [name] of behind) this.waitsFor.add(name);
    return behind.length === 0;
  }

  /** Whether it is a prompt that has lost its payloads, or would have. Throws `actor_damaged`. */
  isEmptied(row: ActorRow): boolean {
    return this.#wouldBeEmptied.has(keyOf(row)) || this.#prunedPrompt(row) !== undefined;
  }

  #prunedPrompt(row: ActorRow) {
    if (row.kind !== promptKind.machine.id) return undefined;
    return this.txContext.codec.decode(promptKind, row).snapshot.context.pruned;
  }

  /** The actor, unless it has gone or would have. */
  async remaining(reader: StoreReader, { kind, id }: ActorName): Promise<ActorRow | undefined> {
    return this.#wouldGo?.has(actorKey(kind, id)) ? undefined : reader.getActor(kind, id);
  }

  /** Removes the rows that are old, unchanged since they were read, and pass `filter`. Gives those. */
  async removeActors(finished: ActorRow[], filter: RowFilter): Promise<ActorRow[]> {
    const { children, engine } = this.context;
    const { removedActors = [] } = await this.#amendOld(finished, filter, async (rows) => ({
      removedActors: rows,
    }));
    for (const { kind, id } of removedActors) {
      this.actors.set(kind, (this.actors.get(kind) ?? 0) + 1);
      if (this.#wouldGo) this.#wouldGo.add(actorKey(kind, id));
      else if (kind === jobKind.machine.id)
        await children.removeLogs(id).catch((error: unknown) => engine.warn(error));
    }
    return removedActors;
  }

  /** As `removeActors`, but takes only the prompts among them, and only their payloads. */
  async emptyPrompts(finished: ActorRow[], filter: RowFilter): Promise<void> {
    const whole = finished.filter((row) => row.kind === promptKind.machine.id && !this.isEmptied(row));
    const { emptiedActors = [] } = await this.#amendOld(whole, filter, (rows, locked) =>
      emptying(rows, locked, this.txContext, this.context.engine.clock.now()),
    );
    this.emptied += emptiedActors.length;
    if (this.#wouldGo) for (const prompt of emptiedActors) this.#wouldBeEmptied.add(keyOf(prompt));
  }

  async removeEntries(removedEntries: number[]): Promise<void> {
    if (removedEntries.length > 0) await this.#amend(async () => ({ removedEntries }));
    this.events += removedEntries.length;
  }

  async #amendOld<Plan extends Amendment>(
    finished: ActorRow[],
    filter: RowFilter,
    planFor: (rows: ActorRow[], locked: StoreReader) => Promise<Plan>,
  ): Promise<Partial<Plan>> {
    const old = await keepWhere(finished, (row) => this.isOld(this.context.store, row));
    let plan: Partial<Plan> = {};
    if (old.length === 0) return plan;
    await this.#amend(async (locked) => {
      const isUnchanged = async (row: ActorRow) =>
        (await this.remaining(locked, row))?.changedSeq === row.changedSeq;
      return (plan = await planFor(await filter(await keepWhere(old, isUnchanged), locked), locked));
    });
    return plan;
  }

  async #amend(plan: (locked: StoreReader) => Promise<Amendment>): Promise<void> {
    this.context.closing.throwIfAborted();
    await (this.#wouldGo ? plan(this.context.store) : this.#upkeep.amend(plan));
  }
}
