import { randomUUID } from 'node:crypto';
import type { Migration } from './format.js';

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
];
