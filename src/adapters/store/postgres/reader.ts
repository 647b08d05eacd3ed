import {
  UNRANKED,
  type ActorFilter,
  type ActorName,
  type ActorRow,
  type JournalRow,
  type PayloadRow,
  type StoreReader,
  type TimerRow,
} from '../../../runtime/engine/store.js';
import type { Query, ServerClock } from './connection.js';
import { ACTOR_COLUMNS, isActor } from './schema.js';

type PayloadName = Omit<PayloadRow, 'text'>;

/** The port's reads, with those of one row widened to many. Each is one round trip. */
export interface BulkReader extends Omit<StoreReader, 'getActor' | 'getPayload'> {
  getActors: (names: ActorName[]) => Promise<(ActorRow | undefined)[]>;
  getPayloads: (names: PayloadName[]) => Promise<(string | undefined)[]>;
}

const ENTRY_COLUMNS = 'seq, at, kind, id, session, event, from_state AS "from", to_state AS "to", by, detail';

export function createReader(query: Query, schema: string, clock: ServerClock): BulkReader {
  const actors = `"${schema}".actors`;
  const payloads = `"${schema}".payloads`;
  const journal = `"${schema}".journal`;

  /** It jumps from one value to the next in the index, where DISTINCT would walk every actor. */
  async function distinct(column: 'group_name' | 'state', kind: string): Promise<string[]> {
    const first = `SELECT min(${column}) FROM ${actors} WHERE kind = $1`;
    const rows = await query<{ name: string }>(
      `WITH RECURSIVE found (name) AS (
         ${first} UNION ALL SELECT (${first} AND ${column} > name) FROM found WHERE name IS NOT NULL)
       SELECT name FROM found WHERE name IS NOT NULL`,
      [kind],
    );
    return rows.map(({ name }) => name);
  }

  return {
    async getActors(names) {
      // The LIMIT keeps the look-ups apart, so that each uses the index whatever the planner knows of the table.
      const rows = await query<ActorRow & { place: number }>(
        `SELECT place, found.* FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS wanted (kind, id, place),
         LATERAL (SELECT ${ACTOR_COLUMNS} FROM ${actors} WHERE ${isActor('wanted')} LIMIT 1) found`,
        [names.map(({ kind }) => kind), names.map(({ id }) => id)],
      );
      const byPlace = new Map(rows.map(({ place, ...row }) => [place, row]));
      return names.map((_, index) => byPlace.get(index + 1));
    },

    async getPayloads(names) {
      // Without the LIMITs, a large table that has yet to be analysed seems so costly that the server compiles the
      // query: 15 ms, where it runs in 0.3 ms.
      const rows = await query<{ text: string | null }>(
        `SELECT (SELECT text FROM ${payloads} WHERE name = wanted.name AND actor =
                  (SELECT created_seq FROM ${actors} WHERE ${isActor('wanted')} LIMIT 1) LIMIT 1)
         FROM unnest($1::text[], $2::text[], $3::text[]) WITH ORDINALITY AS wanted (kind, id, name, place) ORDER BY place`,
        [names.map(({ kind }) => kind), names.map(({ id }) => id), names.map(({ name }) => name)],
      );
      return rows.map(({ text }) => text ?? undefined);
    },

    findActors({ limit, newestFirst, ...filter }) {
      const direction = newestFirst ? 'DESC' : 'ASC';
      // For a few rows among many, the planner would rather walk the whole table in order than sort.
      const isNarrow = filter.keys !== undefined || filter.session !== undefined || Boolean(filter.idPrefix);
      if (filter.states?.length && !isNarrow) return query(...stateByState(actors, filter, direction, limit));
      const { where, values } = matching(filter);
      const order = `created_seq ${isNarrow ? '+ 0' : ''} ${direction}`;
      return query(
        `SELECT ${ACTOR_COLUMNS} FROM ${actors} ${where} ORDER BY ${order} LIMIT $${values.push(limit)}`,
        values,
      );
    },

    sortActors({ by, after, limit, ...filter }) {
      const { where, values } = matching(filter);
      const bind = (value: number) => `$${values.push(value)}`;
      const value = by === 'rank' ? `coalesce(rank, ${UNRANKED})` : 'changed_seq';
      const rest = after
        ? `AND (-${value}, created_seq) > (${bind(-after.value)}, ${bind(after.createdSeq)})`
        : '';
      return query(
        `SELECT ${ACTOR_COLUMNS} FROM ${actors} ${where} ${rest} ORDER BY ${value} DESC, created_seq LIMIT ${bind(limit)}`,
        values,
      );
    },

    async countActors(filter) {
      const { where, values } = matching(filter);
      const [row] = await query<{ count: number }>(`SELECT count(*) FROM ${actors} ${where}`, values);
      return row?.count ?? 0;
    },

    countStates: () => query(`SELECT kind, state, actors FROM "${schema}".counts`),

    groupsOf: (kind) => distinct('group_name', kind),
    statesOf: (kind) => distinct('state', kind),

    firstInLine: ({ kind, group, lane }, limit) =>
      query(
        `SELECT ${ACTOR_COLUMNS} FROM ${actors} WHERE kind = $1 AND group_name = $2 AND rank IS NOT NULL
         ${lane === undefined ? '' : 'AND lane = $4'} ORDER BY rank DESC, created_seq LIMIT $3`,
        lane === undefined ? [kind, group, limit] : [kind, group, limit, lane],
      ),

    // It merges the first of each name, so a crowded group costs no more than a page. See `stateByState` for the ranges.
    findByAudience: (names, { createdAfter, limit }) =>
      query(
        `SELECT found.* FROM (
           SELECT DISTINCT actor FROM unnest($1::text[]) AS wanted (one), LATERAL (
             (SELECT actor FROM "${schema}".audiences WHERE (name, actor) > (one, $2) AND name <= one
              ORDER BY name, actor LIMIT $3)
             UNION ALL
             (SELECT created_seq FROM ${actors} WHERE (lane, created_seq) > (one, $2) AND lane <= one AND rank IS NULL
              ORDER BY lane, created_seq LIMIT $3)) first
           ORDER BY actor LIMIT $3) merged,
         LATERAL (SELECT ${ACTOR_COLUMNS} FROM ${actors} WHERE created_seq = actor LIMIT 1) found ORDER BY actor`,
        [names, createdAfter, limit],
      ),

    // Whoever asks for timers is about to compare them with the time, so this is when to set the clock.
    async soonestTimers(limit, exceptKinds = []) {
      const rows = await query<{ now: number } & (TimerRow | Record<keyof TimerRow, null>)>(
        `SELECT kind, id, due_at AS "dueAt", extract(epoch FROM clock_timestamp())::float8 * 1000 AS now
         FROM (SELECT) AS always LEFT JOIN (
           SELECT kind, id, due_at, created_seq FROM ${actors} WHERE due_at IS NOT NULL AND kind <> ALL ($2::text[])
           ORDER BY due_at, created_seq LIMIT $1) timer ON true ORDER BY due_at, created_seq`,
        [limit, exceptKinds],
      );
      if (rows[0]) clock.set(rows[0].now);
      return rows.flatMap(({ kind, id, dueAt }) => (kind === null ? [] : { kind, id, dueAt }));
    },

    readJournal: (after, limit) =>
      query<JournalRow>(`SELECT ${ENTRY_COLUMNS} FROM ${journal} WHERE seq > $1 ORDER BY seq LIMIT $2`, [
        after,
        limit,
      ]),

    readHistory: ({ kind, id }, { after, through }) =>
      query<JournalRow>(
        `SELECT ${ENTRY_COLUMNS} FROM ${journal} WHERE seq > $1 AND seq <= $2 AND kind = $3 AND id = $4 ORDER BY seq`,
        [after, through, kind, id],
      ),

    async journalHead() {
      const [row] = await query<{ head: number }>(
        `SELECT greatest(highest_deleted_seq, (SELECT max(seq) FROM ${journal})) AS head FROM "${schema}".store`,
      );
      return row?.head ?? 0;
    },
  };
}

/**
 * Merges the first rows of each state. The planner takes states to be spread evenly, so it would walk the primary
 * key through the whole history to reach the live actors at its end. Matching the state as a range keeps it in
 * the ORDER BY, which only the index on state can then serve.
 */
function stateByState(
  table: string,
  filter: ActorFilter,
  direction: 'ASC' | 'DESC',
  limit: number,
): [string, unknown[]] {
  const { states, createdAfter = 0, createdBefore = Number.MAX_SAFE_INTEGER, ...others } = filter;
  const { where, values } = matching(others);
  const bind = (value: unknown) => `$${values.push(value)}`;
  const after = bind(createdAfter);
  const before = bind(createdBefore);
  const most = bind(limit);
  const select = `SELECT ${ACTOR_COLUMNS} FROM ${table} ${where}`;
  const parts = Array.from(new Set(states), bind).map(
    (state) => `(${select} AND (state, created_seq) > (${state}, ${after})
       AND (state, created_seq) < (${state}, ${before}) ORDER BY state ${direction}, created_seq ${direction} LIMIT ${most})`,
  );
  const merged = `SELECT * FROM (${parts.join(' UNION ALL ')}) found`;
  return [`${merged} ORDER BY "createdSeq" ${direction} LIMIT ${most}`, values];
}

function matching({
  kind,
  keys,
  idPrefix,
  session,
  group,
  states,
  createdAfter,
  createdBefore,
}: ActorFilter) {
  const values: unknown[] = [];
  let where = 'WHERE true';
  const and = (condition: string, value: unknown) => {
    if (value !== undefined) where += ` AND ${condition.replaceAll('?', `$${values.push(value)}`)}`;
  };
  // With a key or an id, its index is the only one worth using, whatever the planner makes of a young table.
  and(keys || idPrefix ? "kind || '' = ?" : 'kind = ?', kind);
  and(
    'hashtextextended(key, 0) = ANY (ARRAY (SELECT hashtextextended(unnest(?::text[]), 0))) AND key = ANY (?)',
    keys,
  );
  and('id >= ? AND id < ? || chr(1114111) AND starts_with(id, ?)', idPrefix || undefined);
  and('session = ?', session);
  and('group_name = ?', group);
  if (states?.length === 1) and('state = ?', states[0]);
  else and('state = ANY (?)', states);
  and('created_seq > ?', createdAfter);
  and('created_seq < ?', createdBefore);
  return { where, values };
}
