import { HandraiseError } from '../../base/error.js';
import type { ActorReader } from '../engine/actor-reader.js';

export interface PageRequest {
  /** The `next` of the page before. */
  cursor?: string;
  limit: number;
}

export interface Page<T> {
  items: T[];
  /** Absent at the end of the list. */
  next?: string;
}

/** Where a row stands in a sorted list. A cursor holds no id, so it outlasts the row that it was made from. */
export interface Place {
  value: number;
  seq: number;
}

export const cursorAt = ({ value, seq }: Place): string => `${value}_${seq}`;

export function placeOf(cursor: string | undefined): Place | undefined {
  if (cursor === undefined) return undefined;
  const [value = NaN, seq = NaN] = /^(-?\d+)_(\d+)$/.exec(cursor)?.slice(1).map(Number) ?? [];
  if (Number.isSafeInteger(value) && Number.isSafeInteger(seq)) return { value, seq };
  throw new HandraiseError('invalid_argument', 'The cursor is not the `next` of a page.');
}

/** Side by side, so that a server gets a page's reads in one round trip. What is damaged is reported and left out. */
export async function viewEach<Row, View>(
  reader: ActorReader,
  rows: readonly Row[],
  viewOf: (row: Row) => Promise<View | undefined>,
): Promise<View[]> {
  const skip = (error: unknown) => reader.skipIfDamaged(error);
  const views = await Promise.all(rows.map((row) => viewOf(row).catch(skip)));
  return views.filter((view) => view !== undefined);
}
