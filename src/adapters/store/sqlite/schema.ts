import { randomUUID } from 'node:crypto';
import type { Database } from 'better-sqlite3';
import { storeTooNew } from '../faults.js';
import type { Connection } from './connection.js';
import { foreign } from './faults.js';
import type { WriteLock } from './write-lock.js';

/** "hand" in ASCII. It marks the file's header as ours. */
export const APPLICATION_ID = 0x68616e64;

const COUNT_NEW =
  'INSERT INTO counts VALUES (new.kind, new.state, 1) ON CONFLICT DO UPDATE SET actors = actors + 1';
const UNCOUNT_OLD = 'UPDATE counts SET actors = actors - 1 WHERE kind = old.kind AND state = old.state';

/** One step of the schema. All the steps that a store lacks run in one transaction. */
export type Migration = (db: Database) => void;

/** Step N takes a store from format N - 1 to N. Once released, a step never changes: add another. */
export const migrations: readonly Migration[] = [
  (db) => {
    db.exec(`
      CREATE TABLE store (
        id                  TEXT NOT NULL,
        highest_deleted_seq INTEGER NOT NULL DEFAULT 0
      ) STRICT;

      -- created_seq is the rowid, so the equal entries of every index are already in list order.
      CREATE TABLE actors (
        created_seq INTEGER PRIMARY KEY,
        changed_seq INTEGER NOT NULL,
        kind        TEXT NOT NULL,
        id          TEXT NOT NULL,
        version     INTEGER NOT NULL,
        state       TEXT NOT NULL,
        session     TEXT,
        key         TEXT,
        group_name  TEXT,
        rank        INTEGER,
        lane        TEXT,
        due_at      REAL,
        timers      TEXT NOT NULL,
        snapshot    TEXT NOT NULL
      ) STRICT;
      CREATE UNIQUE INDEX actors_by_id ON actors (kind, id);
      CREATE INDEX actors_by_state     ON actors (kind, state);
      CREATE INDEX actors_by_session   ON actors (kind, session, state) WHERE session IS NOT NULL;
      CREATE INDEX actors_by_key       ON actors (kind, key) WHERE key IS NOT NULL;
      CREATE INDEX actors_by_group     ON actors (kind, group_name, state) WHERE group_name IS NOT NULL;
      CREATE INDEX actors_by_rank      ON actors (kind, group_name, rank DESC) WHERE rank IS NOT NULL;
      CREATE INDEX actors_by_lane      ON actors (kind, group_name, lane, rank DESC) WHERE rank IS NOT NULL;
      CREATE INDEX actors_by_due_at    ON actors (due_at) WHERE due_at IS NOT NULL;

      -- actor is a created_seq. Ids are random, and would scatter a batch over the whole index.
      CREATE TABLE payloads (
        actor INTEGER NOT NULL,
        name  TEXT NOT NULL,
        text  TEXT NOT NULL,
        PRIMARY KEY (actor, name)
      ) STRICT;

      CREATE TABLE journal (
        seq        INTEGER PRIMARY KEY,
        at         REAL NOT NULL,
        kind       TEXT NOT NULL,
        id         TEXT NOT NULL,
        session    TEXT,
        event      TEXT NOT NULL,
        from_state TEXT NOT NULL,
        to_state   TEXT NOT NULL,
        by         TEXT,
        detail     TEXT NOT NULL
      ) STRICT;
      -- A seq is never reused. AUTOINCREMENT would see to that too, but writes a page more in every commit.
      CREATE TRIGGER remember_deleted_seq AFTER DELETE ON journal BEGIN
        UPDATE store SET highest_deleted_seq = max(highest_deleted_seq, old.seq);
      END;
    `);
    db.prepare('INSERT INTO store (id) VALUES (?)').run(randomUUID());
  },
  (db) =>
    db.exec(`
      CREATE TABLE audiences (
        name  TEXT NOT NULL,
        actor INTEGER NOT NULL,
        PRIMARY KEY (name, actor)
      ) STRICT, WITHOUT ROWID;
      CREATE INDEX audiences_by_actor ON audiences (actor);
      CREATE INDEX actors_by_audience ON actors (lane) WHERE lane IS NOT NULL AND rank IS NULL;

      -- Counting the actors would take longer with each one that has finished.
      CREATE TABLE counts (
        kind   TEXT NOT NULL,
        state  TEXT NOT NULL,
        actors INTEGER NOT NULL,
        PRIMARY KEY (kind, state)
      ) STRICT, WITHOUT ROWID;
      INSERT INTO counts SELECT kind, state, count(*) FROM actors GROUP BY kind, state;
      CREATE TRIGGER count_added AFTER INSERT ON actors BEGIN ${COUNT_NEW}; END;
      CREATE TRIGGER count_moved AFTER UPDATE OF state ON actors WHEN new.state <> old.state BEGIN
        ${UNCOUNT_OLD}; ${COUNT_NEW};
      END;
      CREATE TRIGGER count_removed AFTER DELETE ON actors BEGIN ${UNCOUNT_OLD}; END;

      -- Only a search writes these, so they cost other commits nothing.
      CREATE TABLE search_entries (
        seq   INTEGER PRIMARY KEY,
        actor INTEGER NOT NULL,
        list  TEXT NOT NULL,
        at    INTEGER NOT NULL,
        tags  TEXT NOT NULL,
        words TEXT NOT NULL
      ) STRICT;
      CREATE INDEX search_entries_by_time  ON search_entries (list, at, seq);
      CREATE INDEX search_entries_by_actor ON search_entries (actor);
      CREATE TABLE search_range (id INTEGER PRIMARY KEY, after INTEGER NOT NULL, through INTEGER NOT NULL) STRICT;
    `),
];

/** The store's format, or 0 if it is still empty. Refuses a file that we must not write, and writes nothing. */
export function inspectFormat(db: Database, steps: readonly Migration[]): number {
  // One transaction, because another process may be creating the store right now.
  return db.transaction(() => {
    const applicationId = db.pragma('application_id', { simple: true });
    const format = Number(db.pragma('user_version', { simple: true }));
    if (applicationId === APPLICATION_ID && format > 0) {
      if (format > steps.length) throw storeTooNew(db.name, format, steps.length);
      return format;
    }
    if (applicationId === 0 && format === 0 && !db.prepare('SELECT 1 FROM sqlite_schema').get()) return 0;
    throw foreign(db.name, "another program's SQLite database");
  })();
}

/** Gives a check that the format is not too new, cheap enough for every transaction. */
export function prepareFormatCheck(db: Database, steps: readonly Migration[]): () => void {
  const userVersion = db.prepare('PRAGMA user_version').pluck();
  return () => {
    const format = Number(userVersion.get());
    if (format > steps.length) throw storeTooNew(db.name, format, steps.length);
  };
}

/** Takes the write lock only if there is something to create or migrate. */
export async function bringUpToDate(
  connection: Connection,
  lock: WriteLock,
  steps: readonly Migration[],
): Promise<void> {
  const { db } = connection;
  const format = await connection.retryWhileBusy(() => inspectFormat(db, steps));
  await connection.retryWhileBusy(() => connection.configure());
  if (format === steps.length) return;

  const migration = format > 0 ? await import('./migrate.js') : undefined;
  const work = migration?.workUnderWay(connection, format);
  // Before the lock too, so that a refusal holds up none of the work that it protects.
  await work?.refuseAny().catch(async (error: unknown) => {
    if ((await connection.retryWhileBusy(() => inspectFormat(db, steps))) === format) throw error;
  });

  const held = await lock.acquire();
  try {
    // Another process may have done it while we waited.
    if (inspectFormat(db, steps) === format) {
      await work?.refuseAny();
      for (const migrate of steps.slice(format)) migrate(db);
      await migration?.rewriteRows(connection, format);
      return held.commit(() => {
        db.pragma(`application_id = ${APPLICATION_ID}`);
        db.pragma(`user_version = ${steps.length}`);
      });
    }
  } finally {
    held.release();
  }
  return bringUpToDate(connection, lock, steps);
}
