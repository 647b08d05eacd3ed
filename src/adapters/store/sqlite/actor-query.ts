import {
  UNRANKED,
  type ActorFilter,
  type ActorQuery,
  type ActorRow,
  type Line,
  type SortedQuery,
} from '../../../runtime/engine/store.js';

/** The text depends only on the shape of a query, never on its values, so few are ever prepared. */
export interface Sql {
  text: string;
  values: (string | number)[];
}

export const ACTOR_COLUMNS =
  'kind, id, created_seq AS createdSeq, changed_seq AS changedSeq, version, snapshot, timers, ' +
  'due_at AS dueAt, state, session, key, group_name AS "group", rank, lane';

/** `ACTOR_COLUMNS` as a list. The driver builds objects slowly: lists cut a task round from 426 to 402 µs of CPU. */
export type ActorValues = [
  kind: string,
  id: string,
  createdSeq: number,
  changedSeq: number,
  version: number,
  snapshot: string,
  timers: string,
  dueAt: number | null,
  state: string,
  session: string | null,
  key: string | null,
  group: string | null,
  rank: number | null,
  lane: string | null,
];

export function toActorRow(values: ActorValues): ActorRow {
  return {
    kind: values[0],
    id: values[1],
    createdSeq: values[2],
    changedSeq: values[3],
    version: values[4],
    snapshot: values[5],
    timers: values[6],
    dueAt: values[7],
    state: values[8],
    session: values[9],
    key: values[10],
    group: values[11],
    rank: values[12],
    lane: values[13],
  };
}

/** With a bare `LIMIT ?`, SQLite plans the statement again each time that it is run. */
export const LIMIT = 'LIMIT +?';

export function findActorsSql(query: ActorQuery): Sql {
  const { text, values } = matching(query);
  values.push(query.limit);
  return {
    text: `SELECT ${ACTOR_COLUMNS} ${text} ORDER BY created_seq ${query.newestFirst ? 'DESC' : 'ASC'} ${LIMIT}`,
    values,
  };
}

/** Only the numbers are sorted, so that no snapshot is read but those of the page. */
export function sortActorsSql({ by, after, limit, ...filter }: SortedQuery): Sql {
  const { text, values } = matching(filter);
  const value = by === 'rank' ? `coalesce(rank, ${UNRANKED})` : 'changed_seq';
  const order = `ORDER BY ${value} DESC, created_seq`;
  return {
    text: `SELECT ${ACTOR_COLUMNS} FROM actors WHERE created_seq IN (
             SELECT created_seq ${text} ${after ? `AND (-${value}, created_seq) > (?, ?)` : ''} ${order} ${LIMIT}) ${order}`,
    values: [...values, ...(after ? [-after.value, after.createdSeq] : []), limit],
  };
}

export function countActorsSql(filter: ActorFilter): Sql {
  const { text, values } = matching(filter);
  return { text: `SELECT count(*) ${text}`, values };
}

export function firstInLineSql({ kind, group, lane }: Line, limit: number): Sql {
  const [index, inLane] = lane === undefined ? ['actors_by_rank', ''] : ['actors_by_lane', 'AND lane = ?'];
  return {
    text: `SELECT ${ACTOR_COLUMNS} FROM actors INDEXED BY ${index}
           WHERE kind = ? AND group_name = ? ${inLane} AND rank IS NOT NULL ORDER BY rank DESC, created_seq ${LIMIT}`,
    values: lane === undefined ? [kind, group, limit] : [kind, group, lane, limit],
  };
}

function matching(filter: ActorFilter): Sql {
  const { kind, keys, idPrefix, session, group, states, createdAfter, createdBefore } = filter;
  const index = indexFor(filter);
  const sql: Sql = {
    text: `FROM actors ${index ? `INDEXED BY ${index}` : 'NOT INDEXED'} WHERE true`,
    values: [],
  };
  const and = (condition: string, ...values: Sql['values']) => {
    sql.text += ` AND ${condition}`;
    sql.values.push(...values);
  };
  const oneOf = (column: string, list: readonly string[]) =>
    list.length === 1
      ? and(`${column} = ?`, ...list)
      : and(`${column} IN (SELECT value FROM json_each(?))`, JSON.stringify(list));

  if (kind !== undefined) and('kind = ?', kind);
  if (keys) oneOf('key', keys);
  // No UTF-8 text holds the byte FF, so it sorts after every continuation of the prefix.
  if (idPrefix) and("id >= ? AND id < ? || x'ff'", idPrefix, idPrefix);
  if (session !== undefined) and('session = ?', session);
  if (group !== undefined) and('group_name = ?', group);
  if (states) oneOf('state', states);
  if (createdAfter !== undefined) and('created_seq > ?', createdAfter);
  if (createdBefore !== undefined) and('created_seq < ?', createdBefore);
  return sql;
}

/** Picks the narrowest index. Left alone, the planner prefers one that spares it a sort, and reads all of it. */
function indexFor({ keys, idPrefix, session, group, states }: ActorFilter): string | undefined {
  if (keys) return 'actors_by_key';
  if (idPrefix) return 'actors_by_id';
  if (session !== undefined) return 'actors_by_session';
  if (group !== undefined) return 'actors_by_group';
  // A list of a whole kind is rare, and walks the table. An index for it would cost every creation a page.
  return states && 'actors_by_state';
}
