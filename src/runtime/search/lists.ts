import { chartKind } from '../actors/charts/chart-kind.js';
import { viewOfRow, type ActorSnapshot } from '../actors/snapshots.js';
import { groupOfBoard, taskKind } from '../board/task-kind.js';
import { Seen, viewTask, type Task, type TaskState } from '../board/task-view.js';
import type { Context } from '../context.js';
import { statesWithin } from '../engine/actor-kind.js';
import { UNRANKED, type ActorRow, type SortedQuery } from '../engine/store.js';
import { cursorAt, placeOf, viewEach, type Page, type PageRequest } from './paging.js';

/** The other columns are oldest first. */
const SORTED_BY: Partial<Record<TaskState, SortedQuery['by']>> = {
  ready: 'rank',
  done: 'changedSeq',
  cancelled: 'changedSeq',
  archived: 'changedSeq',
};

/** Parallel states can make very many combinations, and a query has a part for each. */
const MOST_STATES = 100;

export async function listColumn(
  { engine, store }: Context,
  board: string,
  state: TaskState,
  { cursor, limit }: PageRequest,
): Promise<Page<Task>> {
  const after = placeOf(cursor);
  await engine.probeOwners(taskKind);
  const reader = await engine.read();
  const { machine } = taskKind;
  const query = {
    kind: machine.id,
    group: groupOfBoard(board),
    states: statesWithin(machine, state),
    limit: limit + 1,
  };
  const by = SORTED_BY[state];
  const rows = await (by
    ? store.sortActors({ ...query, by, after: after && { value: after.value, createdSeq: after.seq } })
    : store.findActors({ ...query, createdAfter: after?.seq }));
  const seen = new Seen(engine.processes);
  return {
    items: await viewEach(reader, rows.slice(0, limit), async (row) =>
      viewTask(reader, await reader.decode(taskKind, row), seen),
    ),
    next: nextOf(rows, limit, by),
  };
}

export async function listKind(
  { engine, store }: Context,
  kind: string,
  { cursor, limit }: PageRequest,
): Promise<Page<ActorSnapshot>> {
  const createdBefore = placeOf(cursor)?.seq;
  if (kind === chartKind.machine.id) return { items: [] };
  const reader = await engine.read();
  // By its states, a rare kind is found in an index, and not by a walk through all the others.
  const occurring = await store.statesOf(kind);
  const states = occurring.length > MOST_STATES ? undefined : occurring;
  const rows = await store.findActors({ kind, states, createdBefore, newestFirst: true, limit: limit + 1 });
  return {
    items: await viewEach(reader, rows.slice(0, limit), async (row) =>
      viewOfRow(row, engine.isBuiltIn(kind)),
    ),
    next: nextOf(rows, limit),
  };
}

function nextOf(rows: ActorRow[], limit: number, by?: SortedQuery['by']): string | undefined {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return last && cursorAt({ value: by ? (last[by] ?? UNRANKED) : 0, seq: last.createdSeq });
}
