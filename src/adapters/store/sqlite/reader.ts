import type { Database, Statement } from 'better-sqlite3';
import type {
  ActorFilter,
  JournalRow,
  StateCount,
  StoreReader,
  TimerRow,
} from '../../../runtime/engine/store.js';
import {
  ACTOR_COLUMNS,
  countActorsSql,
  findActorsSql,
  firstInLineSql,
  LIMIT,
  sortActorsSql,
  toActorRow,
  type ActorValues,
  type Sql,
} from './actor-query.js';
import type { Connection } from './connection.js';

const TIMERS = 'SELECT kind, id, due_at AS dueAt FROM actors WHERE due_at IS NOT NULL';
const ENTRIES =
  'SELECT seq, at, kind, id, session, event, from_state AS "from", to_state AS "to", by, detail FROM journal';

/**
 * Serves the store and its transactions alike. They can share a connection because a transaction writes
 * and commits in one synchronous step, so no read ever falls between the two.
 */
export function createReader(connection: Connection): StoreReader {
  const { db } = connection;
  const actor = db
    .prepare<[string, string], ActorValues>(`SELECT ${ACTOR_COLUMNS} FROM actors WHERE kind = ? AND id = ?`)
    .raw();
  const timers = db.prepare<[number], TimerRow>(`${TIMERS} ORDER BY due_at, created_seq ${LIMIT}`);
  const timersExcept = db.prepare<[string, number], TimerRow>(
    `${TIMERS} AND kind NOT IN (SELECT value FROM json_each(?)) ORDER BY due_at, created_seq ${LIMIT}`,
  );
  const audiences = [
    'SELECT actor FROM audiences WHERE name = ? AND actor > ?',
    'SELECT created_seq FROM actors INDEXED BY actors_by_audience WHERE lane = ? AND rank IS NULL AND created_seq > ?',
  ].map((text) => db.prepare<[string, number, number], number>(`${text} ORDER BY 1 ${LIMIT}`).pluck());
  const actorAt = db
    .prepare<[number], ActorValues>(`SELECT ${ACTOR_COLUMNS} FROM actors WHERE created_seq = ?`)
    .raw();
  const payload = db.prepare<[string, string, string], { text: string }>(
    'SELECT text FROM actors JOIN payloads ON actor = created_seq WHERE kind = ? AND id = ? AND name = ?',
  );
  const journal = db.prepare<[number, number], JournalRow>(`${ENTRIES} WHERE seq > ? ORDER BY seq ${LIMIT}`);
  const history = db.prepare<[number, number, string, string], JournalRow>(
    `${ENTRIES} WHERE seq > ? AND seq <= ? AND kind = ? AND id = ? ORDER BY seq`,
  );
  const head = db.prepare<[], { seq: number }>(
    'SELECT max(highest_deleted_seq, coalesce((SELECT max(seq) FROM journal), 0)) AS seq FROM store',
  );
  const groups = db.prepare<[string], { name: string }>(
    'SELECT DISTINCT group_name AS name FROM actors INDEXED BY actors_by_group WHERE kind = ? AND group_name IS NOT NULL',
  );
  // It jumps from one state to the next in the index, where DISTINCT would walk every actor.
  const firstState = 'SELECT min(state) FROM actors INDEXED BY actors_by_state WHERE kind = ?';
  const states = db.prepare<[string, string], { name: string }>(
    `WITH RECURSIVE states (name) AS (
       ${firstState} UNION ALL SELECT (${firstState} AND state > name) FROM states WHERE name IS NOT NULL)
     SELECT name FROM states WHERE name IS NOT NULL`,
  );
  const counts = db.prepare<[], StateCount>('SELECT kind, state, actors FROM counts');
  const find = preparedOnDemand<ActorValues>(db);
  const count = preparedOnDemand<[count: number]>(db);

  const read = <T>(work: () => T) => connection.retryWhileBusy(work);
  return {
    getActor: (kind, id) => read(() => actor.all(kind, id).map(toActorRow)[0]),
    findActors: (query) => read(() => find(findActorsSql(query)).map(toActorRow)),
    sortActors: (query) => read(() => find(sortActorsSql(query)).map(toActorRow)),
    countActors: (filter) => read(() => count(countActorsSql(filter))[0]?.[0] ?? 0),
    countStates: () => read(() => counts.all()),
    groupsOf: (kind) => read(() => groups.all(kind).map(({ name }) => name)),
    statesOf: (kind) => read(() => states.all(kind, kind).map(({ name }) => name)),
    firstInLine: (line, limit) => read(() => find(firstInLineSql(line, limit)).map(toActorRow)),
    // It merges the first of each name, so a crowded group costs no more than a page.
    findByAudience: (names, { createdAfter, limit }) =>
      read(() =>
        [...new Set(names.flatMap((name) => audiences.flatMap((one) => one.all(name, createdAfter, limit))))]
          .sort((one, other) => one - other)
          .slice(0, limit)
          .flatMap((createdSeq) => actorAt.all(createdSeq).map(toActorRow)),
      ),
    soonestTimers: (limit, exceptKinds) =>
      read(() =>
        exceptKinds?.length ? timersExcept.all(JSON.stringify(exceptKinds), limit) : timers.all(limit),
      ),
    getPayload: (kind, id, name) => read(() => payload.get(kind, id, name)?.text),
    readJournal: (after, limit) => read(() => journal.all(after, limit)),
    readHistory: ({ kind, id }, { after, through }) => read(() => history.all(after, through, kind, id)),
    journalHead: () => read(() => head.get()?.seq ?? 0),
  };
}

/**
 * Gives the reads of one transaction. Most of a command's queries are for states that nobody is in, such as a task's
 * open prompts, and one look at the counts answers them all.
 */
export function prepareLockedReader(connection: Connection, reader: StoreReader): () => StoreReader {
  const occupiedStates = connection.db
    .prepare<[], string>("SELECT kind || '/' || state FROM counts WHERE actors > 0")
    .pluck();
  return () => {
    let occupied: Set<string> | undefined;
    const isEmpty = ({ kind, states }: ActorFilter) => {
      if (kind === undefined || states === undefined) return false;
      const known = (occupied ??= new Set(connection.run(() => occupiedStates.all())));
      return !states.some((state) => known.has(`${kind}/${state}`));
    };
    return {
      ...reader,
      findActors: async (query) => (isEmpty(query) ? [] : reader.findActors(query)),
      countActors: async (filter) => (isEmpty(filter) ? 0 : reader.countActors(filter)),
    };
  };
}

function preparedOnDemand<Row>(db: Database): (sql: Sql) => Row[] {
  const statements = new Map<string, Statement<Sql['values'], Row>>();
  return ({ text, values }) => {
    let statement = statements.get(text);
    if (!statement) statements.set(text, (statement = db.prepare<Sql['values'], Row>(text).raw()));
    return statement.all(...values);
  };
}
