import { taskKind, type StoredTask } from '../board/task-kind.js';
import { workspaceUserOf } from '../board/workers.js';
import { statesWithin } from '../engine/actor-kind.js';
import { actorPages, journalPages } from '../engine/pages.js';
import type { ActorRow, StoreReader } from '../engine/store.js';
import type { Pruning } from './pruning.js';

const TASK = taskKind.machine.id;
const FINISHED = ['done', 'cancelled', 'archived'].flatMap((state) => statesWithin(taskKind.machine, state));
const PARENTS_AT_ONCE = 200;

/** Children go before their parents, so no stored task ever names one that has gone. */
export async function pruneTasks(pruning: Pruning): Promise<void> {
  const { store, workspaces } = pruning.context;
  const graph = new TaskGraph(pruning, await store.journalHead());
  for await (const page of actorPages(store, { kind: TASK })) for (const row of page) graph.add(row);

  const canGo = (row: ActorRow) => {
    const task = FINISHED.includes(row.state) ? graph.decode(row) : undefined;
    if (!task || task.snapshot.context.claim || task.snapshot.context.merging) return false;
    // A task stays while its workspace does, since nothing else leads to the work in there.
    const user = workspaceUserOf(task);
    return !user || !workspaces.isLeft(user);
  };

  const freed: string[] = [];
  async function remove(rows: ActorRow[]): Promise<void> {
    // Catching up now leaves little to read under the lock.
    await graph.catchUp(store);
    const leaves = rows.filter((row) => graph.isLeaf(row) && canGo(row));
    const removed = await pruning.removeActors(leaves, async (unchanged, locked) => {
      await graph.catchUp(locked);
      return unchanged.filter((row) => graph.isLeaf(row));
    });
    for (const row of removed) freed.push(...graph.remove(row));
  }

  for await (const page of actorPages(store, { kind: TASK })) await remove(page);
  while (freed.length > 0) {
    const rows = await Promise.all(
      freed.splice(-PARENTS_AT_ONCE).map((id) => pruning.remaining(store, { kind: TASK, id })),
    );
    await remove(rows.filter((row) => row !== undefined));
  }
}

/** Counts each task's children. A finished task does not record a new child, so this follows the journal. */
class TaskGraph {
  readonly #pruning: Pruning;
  /** A child may be counted twice, which only keeps its parent until the next prune. */
  readonly #children = new Map<string, number>();
  /** There is no telling whose child a damaged task is. */
  readonly #damagedBoards = new Set<string | null>();
  #cursor: number;

  constructor(pruning: Pruning, journalHead: number) {
    this.#pruning = pruning;
    this.#cursor = journalHead;
  }

  decode(row: ActorRow): StoredTask | undefined {
    const { txContext } = this.#pruning;
    try {
      return txContext.codec.decode(taskKind, row);
    } catch (error) {
      this.#damagedBoards.add(row.group);
      this.#pruning.context.engine.warn(error);
      return undefined;
    }
  }

  isLeaf({ id, group }: ActorRow): boolean {
    return !this.#children.has(id) && !this.#damagedBoards.has(group);
  }

  add(row: ActorRow): void {
    for (const parent of this.#parentsOf(row))
      this.#children.set(parent, (this.#children.get(parent) ?? 0) + 1);
  }

  /** Gives the parents that now have no child. */
  remove(row: ActorRow): string[] {
    return this.#parentsOf(row).filter((parent) => {
      const left = (this.#children.get(parent) ?? 1) - 1;
      if (left > 0) this.#children.set(parent, left);
      else this.#children.delete(parent);
      return left === 0;
    });
  }

  async catchUp(reader: StoreReader): Promise<void> {
    const head = await reader.journalHead();
    for await (const page of journalPages(reader, this.#cursor, head)) {
      const linked = page.filter(({ kind, event }) => kind === TASK && (event === 'add' || event === 'link'));
      for (const row of await Promise.all(linked.map(({ id }) => reader.getActor(TASK, id))))
        if (row) this.add(row);
    }
    this.#cursor = head;
  }

  #parentsOf(row: ActorRow): string[] {
    return this.decode(row)?.snapshot.context.parents ?? [];
  }
}
