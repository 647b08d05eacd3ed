import type { ActorFilter, ActorRow, Line } from './store.js';

// What a store's queries mean, for whoever holds some of its rows in memory.

export function matches(
  row: ActorRow,
  { kind, states, session, group, keys, idPrefix, createdAfter, createdBefore }: ActorFilter,
): boolean {
  return (
    row.kind === (kind ?? row.kind) &&
    (session === undefined || row.session === session) &&
    (keys === undefined || (row.key !== null && keys.includes(row.key))) &&
    (states === undefined || states.includes(row.state)) &&
    (group === undefined || row.group === group) &&
    (idPrefix === undefined || row.id.startsWith(idPrefix)) &&
    (createdAfter === undefined || row.createdSeq > createdAfter) &&
    (createdBefore === undefined || row.createdSeq < createdBefore)
  );
}

export function standsIn(row: ActorRow, { kind, group, lane }: Line): boolean {
  return row.rank !== null && row.kind === kind && row.group === group && row.lane === (lane ?? row.lane);
}

/** Highest rank first, and then oldest first. */
export const lineOrder = (one: ActorRow, other: ActorRow): number =>
  (other.rank ?? 0) - (one.rank ?? 0) || one.createdSeq - other.createdSeq;
