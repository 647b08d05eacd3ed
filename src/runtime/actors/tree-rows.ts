import { keyOf } from '../engine/actor-kind.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { ActorName, ActorRow } from '../engine/store.js';
import { chartKind } from './charts/chart-kind.js';
import { activityKind, isActivity } from './invoked/activity-kind.js';
import { nameOf, readSaved } from './steps/saved-actor.js';

// What the rows of a tree say of each other, to a process that lacks its machine.

/** The id of the machine that was given to `hr.actors`. */
export const rootKindOf = (kind: string): string => kind.replace(/\/.*/s, '');

/** The root of a user's actor or of an activity. It reads only columns, so the row may be damaged. */
export function rootOfRow(row: ActorRow): ActorName {
  if (row.key === null) return nameOf(row);
  const kind = rootKindOf(row.key);
  return { kind, id: row.key.slice(kind.length + 1) };
}

/** Nothing for a root. Throws `actor_damaged`. */
export async function parentOf(reader: ActorReader, row: ActorRow): Promise<ActorName | undefined> {
  if (isActivity(row)) return (await reader.decode(activityKind, row)).snapshot.context.work.parent;
  return readSaved(row).saved.place?.parent;
}

/** Every child and activity below a root, even those that no parent lists any more. */
export async function* rowsBelow(reader: ActorReader, root: ActorName): AsyncGenerator<ActorRow[]> {
  const charts = await reader.rows({
    kind: chartKind.machine.id,
    idPrefix: `${root.kind}/`,
    limit: Number.MAX_SAFE_INTEGER,
  });
  for (const kind of [activityKind.machine.id, ...charts.map(({ id }) => id)])
    yield* reader.pages({ kind, keys: [keyOf(root)] });
}
