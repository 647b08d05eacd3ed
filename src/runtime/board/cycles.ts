import { HandraiseError } from '../../base/error.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { Engine } from '../engine/engine.js';
import type { Transaction } from '../engine/transaction.js';
import { nameOfTask, readTasks, taskKind, type StoredTask } from './task-kind.js';

/** A search that needs more than this is first made outside any transaction. On a server, each level is a round trip. */
const SHORT_SEARCH = { levels: 20, tasks: 500 };
const WHOLE_SEARCH = { levels: Infinity, tasks: Infinity };

interface Ancestor {
  name: string;
  parents: readonly string[];
}

class SearchTooLong extends Error {}

/** Throws `cycle` if making `child` wait on `parent` would close a circle. */
type CheckNoCycle = (child: StoredTask, parent: StoredTask) => Promise<void>;

/** Runs a command that links two tasks. However many ancestors they have, it reads few in its transaction. */
export async function executeLinking<T>(
  engine: Engine,
  command: (tx: Transaction, checkNoCycle: CheckNoCycle) => Promise<T>,
): Promise<T> {
  let ends: [child: StoredTask, parent: StoredTask] | undefined;
  try {
    return await engine.execute((tx) =>
      command(tx, (...tasks) => search(tx, (ends = tasks), new Map(), SHORT_SEARCH)),
    );
  } catch (error) {
    if (!(error instanceof SearchTooLong) || !ends) throw error;
  }

  const readAt = await engine.journalHead();
  const ancestors = new Map<string, Ancestor>();
  await search(await engine.read(), ends, ancestors, WHOLE_SEARCH);
  return engine.execute(async (tx) => {
    const unchanged = new Map(ancestors);
    for (const { kind, id } of await tx.journalSince(readAt))
      if (kind === taskKind.machine.id) unchanged.delete(id);
    return command(tx, (...tasks) => search(tx, tasks, unchanged, WHOLE_SEARCH));
  });
}

/** Breadth first, so that the circle named is the shortest. It reads only what `known` lacks, and adds it there. */
async function search(
  reader: ActorReader,
  [child, parent]: [StoredTask, StoredTask],
  known: Map<string, Ancestor>,
  most: typeof SHORT_SEARCH,
): Promise<void> {
  // Each task maps to the one that waits on it.
  const reachedFrom = new Map<string, string | undefined>([[parent.id, undefined]]);
  let level = [parent.id];
  for (let depth = 0; level.length > 0 && !reachedFrom.has(child.id); depth++) {
    if (depth > most.levels || reachedFrom.size > most.tasks) throw new SearchTooLong();
    const unread = level.filter((id) => !known.has(id));
    if (unread.length > 0) {
      for await (const task of readTasks(reader, unread, { skipsDamaged: false }))
        known.set(task.id, { name: nameOfTask(task), parents: task.snapshot.context.parents });
    }
    const next: string[] = [];
    for (const id of level) {
      for (const above of known.get(id)?.parents ?? []) {
        if (reachedFrom.has(above)) continue;
        reachedFrom.set(above, id);
        next.push(above);
      }
    }
    level = next;
  }
  if (!reachedFrom.has(child.id)) return;

  const between: string[] = [];
  for (let id = reachedFrom.get(child.id); id !== undefined; id = reachedFrom.get(id))
    between.push(known.get(id)?.name ?? id);
  throw cycle([nameOfTask(child), ...between.reverse(), nameOfTask(child)]);
}

/** `path` begins and ends with the same task. */
export function cycle(path: readonly string[]): HandraiseError {
  const shown =
    path.length > 12 ? [...path.slice(0, 6), `${path.length - 11} more`, ...path.slice(-5)] : path;
  return new HandraiseError(
    'cycle',
    `These tasks would wait on one another for ever: ${shown.join(' after ')}. Nothing has changed.`,
  );
}
