import { toError } from '../../../base/error.js';
import type { Context } from '../../context.js';
import type { ActorName, JournalRow } from '../../engine/store.js';
import type { Transaction } from '../../engine/transaction.js';
import { promptKind } from '../../prompts/prompt-kind.js';
import { rootOf, sessionOf } from '../steps/saved-actor.js';
import type { Cascade } from './cascade.js';
import type { LiveTree } from './live-tree.js';
import type { Relatives } from './relatives.js';
import type { StoredStep } from './store-step.js';

interface AftermathHost {
  context: Context;
  followed: Map<string, Set<LiveTree>>;
  treeOf(root: ActorName): LiveTree;
  report<T>(work: (cascade: Cascade) => Promise<T>): Promise<T>;
}

interface Touched {
  tree: LiveTree;
  /** Those that have an action, or that a handle may see. */
  steps: StoredStep[];
  relatives?: Relatives;
}

/** What follows the commit of one cascade: the actions of its steps, and the news for handles. */
export class Aftermath {
  readonly #host: AftermathHost;
  readonly #tx: Transaction;
  readonly #startSeq: number;
  /** By session. */
  readonly #touched = new Map<string, Touched>();
  readonly #acting: StoredStep[] = [];

  constructor(host: AftermathHost, tx: Transaction) {
    this.#host = host;
    this.#tx = tx;
    this.#startSeq = tx.journalHead;
  }

  treeOf(root: ActorName): LiveTree {
    return this.#touch(root).tree;
  }

  #touch(root: ActorName): Touched {
    const session = sessionOf(root);
    const touched = this.#touched.get(session) ?? { tree: this.#host.treeOf(root), steps: [] };
    this.#touched.set(session, touched);
    return touched;
  }

  add(step: StoredStep): void {
    const { row, outcome } = step;
    const { tree, steps } = this.#touch(rootOf({ row, saved: outcome.saved }));
    if (outcome.actions.length > 0) this.#acting.push(step);
    if (outcome.actions.length > 0 || tree.isFollowed) steps.push(step);
  }

  /** An action or a listener can ask any reference for its snapshot, so the rows are read in the transaction. */
  async fetch(): Promise<void> {
    const tx = this.#tx;
    let entries: JournalRow[] | undefined;
    for (const [session, touched] of this.#touched) {
      const { tree, steps } = touched;
      if (steps.length === 0) continue;
      const relatives = tree.newRelatives({ isWhole: (this.#host.followed.get(session)?.size ?? 0) > 1 });
      touched.relatives = relatives;
      entries ??= await tx.journalSince(this.#startSeq);
      for (const entry of entries)
        if (entry.session === session && entry.kind !== promptKind.machine.id)
          await relatives.fetch(tx, entry, true);
      for (const { row, outcome } of steps) {
        await relatives.fetch(tx, row);
        await relatives.fetchAround(tx, outcome.saved);
      }
    }
  }

  carryOut(): void {
    for (const { tree, relatives } of this.#touched.values()) if (relatives) tree.keep(relatives);
    for (const step of this.#acting) this.#act(step);
    for (const [session, { relatives, steps }] of this.#touched) {
      const shown = steps.map(({ row, outcome: { emitted } }) => ({ row, emitted }));
      if (relatives) for (const tree of this.#host.followed.get(session) ?? []) tree.take(relatives, shown);
    }
  }

  /** The step is on disk whatever its actions do, so one that fails is reported, and the others still run. */
  #act({ row, outcome: { actions, saved }, holdsEnding }: StoredStep): void {
    const { engine, underWay } = this.#host.context;
    const warnOf = (type: string) => (cause: unknown) => {
      const what = `Action "${type}" of ${row.kind} ${row.id} failed, and is not run again`;
      engine.warn(new Error(`${what}: ${toError(cause).message}`, { cause }));
    };
    let thrown: { type: string; error: unknown } | undefined;
    for (const action of actions) {
      const { type } = action;
      try {
        const result = action.run();
        if (result instanceof Promise) void underWay.run(result.catch(warnOf(type)));
      } catch (error) {
        if (saved.place && !thrown) thrown = { type, error };
        else warnOf(type)(error);
      }
    }
    if (!thrown && !holdsEnding) return;
    const finish = async () => {
      const isTaken = await this.#host.report((cascade) => cascade.afterActions(row, thrown));
      if (thrown && !isTaken) warnOf(thrown.type)(thrown.error);
    };
    void underWay.run(finish().catch((error: unknown) => engine.warn(error)));
  }
}
