import type { ActorFilter, ActorQuery } from '../../runtime/engine/store.js';

/** The text depends only on the shape of a query, never on its values, so few are ever prepared. */
export interface Sql {
  text: string;
  values: (string | number)[];
}

export const ACTOR_COLUMNS =
  'kind, id, created_seq AS createdSeq, version, snapshot, timers, due_at AS dueAt, state, session, key';

/** With a bare `LIMIT ?`, SQLite plans the statement again each time that it is run. */
export const LIMIT = 'LIMIT +?';

export function findActorsSql(query: ActorQuery): Sql {
  const { text, values } = matching(query);
  const order = query.newestFirst ? 'DESC' : 'ASC';
  return {
    text: `SELECT ${ACTOR_COLUMNS} ${text} ORDER BY created_seq ${order} ${LIMIT}`,
    values: [...values, query.limit],
  };
}

export function countActorsSql(filter: ActorFilter): Sql {
  const { text, values } = matching(filter);
  return { text: `SELECT count(*) AS count ${text}`, values };
}

function matching(filter: ActorFilter): Sql {
  const { kind, keys, idPrefix, session, states, createdAfter } = filter;
  const conditions: Sql[] = [{ text: 'kind = ?', values: [kind] }];
  if (keys) conditions.push(oneOf('key', keys));
  // No UTF-8 text holds the byte FF, so it sorts after every continuation of the prefix.
  if (idPrefix) conditions.push({ text: "id >= ? AND id < ? || x'ff'", values: [idPrefix, idPrefix] });
  if (session !== undefined) conditions.push({ text: 'session = ?', values: [session] });
  if (states) conditions.push(oneOf('state', states));
  if (createdAfter !== undefined) conditions.push({ text: 'created_seq > ?', values: [createdAfter] });
  return {
    text: `FROM actors INDEXED BY ${indexFor(filter)} WHERE ${conditions.map(({ text }) => text).join(' AND ')}`,
    values: conditions.flatMap(({ values }) => values),
  };
}

function oneOf(column: string, list: readonly string[]): Sql {
  return list.length === 1
    ? { text: `${column} = ?`, values: [...list] }
    : { text: `${column} IN (SELECT value FROM json_each(?))`, values: [JSON.stringify(list)] };
}

/** The narrowest first. Left alone, the planner prefers an index that spares it a sort, and reads all of it. */
function indexFor({ keys, idPrefix, session, states }: ActorFilter): string {
  if (keys) return 'actors_by_key';
  if (idPrefix) return 'actors_by_id';
  if (session !== undefined) return 'actors_by_session';
  return states ? 'actors_by_state' : 'actors_by_kind';
}
