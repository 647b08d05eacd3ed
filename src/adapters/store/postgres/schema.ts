/** "hand" in ASCII: the first half of the key of every advisory lock of ours. */
export const LOCK_CLASS = 0x68616e64;

export const ACTOR_COLUMNS =
  'kind, id, created_seq AS "createdSeq", changed_seq AS "changedSeq", version, snapshot, timers, ' +
  'due_at AS "dueAt", state, session, key, group_name AS "group", rank, lane';

/**
 * The condition that finds the actor which a row names. It hides the kind from the planner, which on a young
 * table may take any index that begins with it, and then read every actor of that kind.
 */
export const isActor = (row: string): string => `id = ${row}.id AND kind || '' = ${row}.kind`;

const shifted = (seq: string) => `${seq} + CASE WHEN ${seq} > known_head THEN shift ELSE 0 END`;

/** It runs once for a statement, so a batch writes each count once. */
function countingTrigger(schema: string, name: string, event: string, sides: ('OLD' | 'NEW')[]): string {
  const changes = sides.map(
    (side) => `SELECT kind, state, ${side === 'NEW' ? 1 : -1} AS step FROM ${side}_rows`,
  );
  return `
    CREATE OR REPLACE FUNCTION "${schema}".${name}() RETURNS trigger LANGUAGE plpgsql AS $f$ BEGIN
      IF NOT EXISTS (SELECT FROM ${sides[0]}_rows) THEN RETURN NULL; END IF;
      INSERT INTO "${schema}".counts SELECT kind, state, sum(step) FROM (${changes.join(' UNION ALL ')}) change
      GROUP BY kind, state HAVING sum(step) <> 0
      ON CONFLICT (kind, state) DO UPDATE SET actors = counts.actors + excluded.actors;
      RETURN NULL;
    END $f$;
    CREATE TRIGGER ${name} AFTER ${event} ON "${schema}".actors
    REFERENCING ${sides.map((side) => `${side} TABLE AS ${side}_rows`).join(' ')} EXECUTE FUNCTION "${schema}".${name}();`;
}

/** Step N takes a schema from format N - 1 to N. Once released, a step never changes: add another. */
export const migrations: readonly ((schema: string) => string)[] = [
  (schema) => `
    CREATE TABLE "${schema}".store (
      id                  text NOT NULL DEFAULT gen_random_uuid(),
      format              integer NOT NULL,
      highest_deleted_seq bigint NOT NULL DEFAULT 0,
      removals            bigint NOT NULL DEFAULT 0
    );
    INSERT INTO "${schema}".store (format) VALUES (0);

    CREATE TABLE "${schema}".actors (
      created_seq bigint PRIMARY KEY,
      changed_seq bigint NOT NULL,
      kind        text COLLATE "C" NOT NULL,
      id          text COLLATE "C" NOT NULL,
      version     integer NOT NULL,
      state       text COLLATE "C" NOT NULL,
      session     text COLLATE "C",
      key         text COLLATE "C",
      group_name  text COLLATE "C",
      rank        bigint,
      lane        text COLLATE "C",
      due_at      float8,
      timers      text NOT NULL,
      snapshot    text NOT NULL,
      UNIQUE (id, kind)
    );
    CREATE INDEX ON "${schema}".actors (kind, state, created_seq);
    CREATE INDEX ON "${schema}".actors (kind, session, state) WHERE session IS NOT NULL;
    -- A key may be longer than an entry of a B-tree can be.
    CREATE INDEX ON "${schema}".actors (hashtextextended(key, 0)) WHERE key IS NOT NULL;
    CREATE INDEX ON "${schema}".actors (kind, group_name, state) WHERE group_name IS NOT NULL;
    CREATE INDEX ON "${schema}".actors (kind, group_name, rank DESC, created_seq) WHERE rank IS NOT NULL;
    CREATE INDEX ON "${schema}".actors (kind, group_name, lane, rank DESC, created_seq) WHERE rank IS NOT NULL;
    CREATE INDEX ON "${schema}".actors (due_at, created_seq) WHERE due_at IS NOT NULL;

    CREATE TABLE "${schema}".payloads (
      actor bigint NOT NULL,
      name  text COLLATE "C" NOT NULL,
      text  text NOT NULL,
      PRIMARY KEY (actor, name)
    );

    -- stamp is the commit's own random number, by which a writer that lost its connection knows its work.
    CREATE TABLE "${schema}".journal (
      seq        bigint PRIMARY KEY,
      stamp      bigint NOT NULL,
      at         float8 NOT NULL,
      kind       text COLLATE "C" NOT NULL,
      id         text COLLATE "C" NOT NULL,
      session    text,
      event      text NOT NULL,
      from_state text NOT NULL,
      to_state   text NOT NULL,
      by         text,
      detail     text NOT NULL
    );

    -- A seq is never reused, and whoever remembers rows learns that some have gone.
    CREATE FUNCTION "${schema}".note_removal() RETURNS trigger LANGUAGE plpgsql AS $f$ BEGIN
      UPDATE "${schema}".store SET removals = removals + 1,
        highest_deleted_seq = greatest(highest_deleted_seq, (SELECT max(seq) FROM "${schema}".journal));
      RETURN NULL;
    END $f$;
    CREATE TRIGGER note_removal BEFORE DELETE ON "${schema}".journal EXECUTE FUNCTION "${schema}".note_removal();
    CREATE TRIGGER note_removal BEFORE DELETE ON "${schema}".actors EXECUTE FUNCTION "${schema}".note_removal();

    -- The two ends of a transaction are functions, so that each is one round trip whose plans are kept, even
    -- behind a pooler. A plan that was made while the tables were small must not scan them when they are large.
    CREATE FUNCTION "${schema}".take_lock(known_head bigint, most_news integer, most_timers integer)
    RETURNS json LANGUAGE plpgsql SET enable_seqscan = off SET plan_cache_mode = force_generic_plan SET jit = off
    AS $f$
    DECLARE head bigint; news json;
    BEGIN
      PERFORM pg_advisory_xact_lock(${LOCK_CLASS}, '"${schema}".store'::regclass::integer);
      SELECT greatest(highest_deleted_seq, (SELECT max(seq) FROM "${schema}".journal)) INTO head FROM "${schema}".store;
      IF head - known_head BETWEEN 1 AND most_news THEN
        SELECT json_agg(actor) INTO news FROM "${schema}".journal entry, LATERAL (
          SELECT ${ACTOR_COLUMNS} FROM "${schema}".actors
          WHERE ${isActor('entry')} AND changed_seq = entry.seq LIMIT 1
        ) actor WHERE entry.seq > known_head;
      END IF;
      RETURN (SELECT json_build_object(
        'format', format, 'removals', removals, 'head', head, 'news', news,
        'timers', (SELECT coalesce(json_agg(timer), '[]') FROM (
          SELECT kind, id, due_at AS "dueAt" FROM "${schema}".actors
          WHERE due_at IS NOT NULL ORDER BY due_at, created_seq LIMIT most_timers) timer),
        'now', extract(epoch FROM clock_timestamp()) * 1000
      ) FROM "${schema}".store);
    END $f$;

    CREATE FUNCTION "${schema}".write(stamp bigint, new_actors json, new_payloads json, new_entries json)
    RETURNS void LANGUAGE plpgsql SET enable_seqscan = off SET plan_cache_mode = force_generic_plan SET jit = off
    AS $f$ BEGIN
      INSERT INTO "${schema}".actors SELECT * FROM json_to_recordset(new_actors) AS actor (
        "createdSeq" bigint, "changedSeq" bigint, kind text, id text, version integer, state text, session text,
        key text, "group" text, rank bigint, lane text, "dueAt" float8, timers text, snapshot text)
      ON CONFLICT (id, kind) DO UPDATE SET
        changed_seq = excluded.changed_seq, version = excluded.version, state = excluded.state,
        session = excluded.session, key = excluded.key, rank = excluded.rank, lane = excluded.lane,
        due_at = excluded.due_at, timers = excluded.timers, snapshot = excluded.snapshot;
      INSERT INTO "${schema}".payloads
      SELECT (SELECT created_seq FROM "${schema}".actors WHERE ${isActor('payload')}), name, text
      FROM json_to_recordset(new_payloads) AS payload (kind text, id text, name text, text text)
      ON CONFLICT (actor, name) DO UPDATE SET text = excluded.text;
      INSERT INTO "${schema}".journal
      SELECT seq, write.stamp, at, kind, id, session, event, "from", "to", by, detail
      FROM json_to_recordset(new_entries) AS entry (
        seq bigint, at float8, kind text, id text, session text, event text, "from" text, "to" text, by text, detail text);
    END $f$;`,

  (schema) => `
    -- A table that is published for logical replication can be updated only if it has a key.
    ALTER TABLE "${schema}".store ADD PRIMARY KEY (id);

    CREATE INDEX ON "${schema}".actors (lane, created_seq) WHERE lane IS NOT NULL AND rank IS NULL;
    -- Restoring a dump of format 1 in place leaves behind what that format did not have.
    DROP TABLE IF EXISTS "${schema}".audiences;
    CREATE TABLE "${schema}".audiences (
      name  text COLLATE "C" NOT NULL,
      actor bigint NOT NULL,
      PRIMARY KEY (name, actor)
    );
    CREATE INDEX ON "${schema}".audiences (actor);

    -- Counting the actors would take longer with each one that has finished.
    DROP TABLE IF EXISTS "${schema}".counts;
    CREATE TABLE "${schema}".counts (
      kind   text COLLATE "C" NOT NULL,
      state  text COLLATE "C" NOT NULL,
      actors bigint NOT NULL,
      PRIMARY KEY (kind, state)
    ) WITH (fillfactor = 20);
    INSERT INTO "${schema}".counts SELECT kind, state, count(*) FROM "${schema}".actors GROUP BY kind, state;
    ${countingTrigger(schema, 'count_added', 'INSERT', ['NEW'])}
    ${countingTrigger(schema, 'count_moved', 'UPDATE', ['OLD', 'NEW'])}
    ${countingTrigger(schema, 'count_removed', 'DELETE', ['OLD'])}

    -- Only a search writes these, so they cost other commits nothing.
    DROP TABLE IF EXISTS "${schema}".search_entries, "${schema}".search_range;
    CREATE TABLE "${schema}".search_entries (
      seq   bigint PRIMARY KEY,
      actor bigint NOT NULL,
      list  text COLLATE "C" NOT NULL,
      at    bigint NOT NULL,
      tags  text COLLATE "C" NOT NULL,
      words text COLLATE "C" NOT NULL
    );
    CREATE INDEX ON "${schema}".search_entries (list, at, seq);
    CREATE INDEX ON "${schema}".search_entries (actor);
    CREATE TABLE "${schema}".search_range (id integer PRIMARY KEY, after bigint NOT NULL, through bigint NOT NULL);

    -- Whoever was granted the other tables must be able to go on.
    DO $f$ DECLARE privilege record; BEGIN
      FOR privilege IN SELECT privilege_type AS verb, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS role
        FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner))) WHERE oid = '"${schema}".payloads'::regclass
      LOOP EXECUTE format(
        'GRANT %s ON "${schema}".audiences, "${schema}".counts, "${schema}".search_entries, "${schema}".search_range TO %s',
        privilege.verb, privilege.role);
      END LOOP;
    END $f$;

    -- It adds shift to each number above the head that the writer knew.
    DROP FUNCTION IF EXISTS "${schema}".write(bigint, json, json, json);
    CREATE OR REPLACE FUNCTION "${schema}".write_rows(known_head bigint, shift bigint,
      stamp bigint, has_audience boolean, new_actors json, new_payloads json, new_entries json)
    RETURNS void LANGUAGE plpgsql SET enable_seqscan = off SET plan_cache_mode = force_generic_plan SET jit = off
    AS $f$ BEGIN
      INSERT INTO "${schema}".actors
      SELECT ${shifted('"createdSeq"')}, ${shifted('"changedSeq"')},
        kind, id, version, state, session, key, "group", rank, lane, "dueAt", timers, snapshot
      FROM json_to_recordset(new_actors) AS actor (
        "createdSeq" bigint, "changedSeq" bigint, kind text, id text, version integer, state text, session text,
        key text, "group" text, rank bigint, lane text, "dueAt" float8, timers text, snapshot text)
      ON CONFLICT (id, kind) DO UPDATE SET
        changed_seq = excluded.changed_seq, version = excluded.version, state = excluded.state,
        session = excluded.session, key = excluded.key, rank = excluded.rank, lane = excluded.lane,
        due_at = excluded.due_at, timers = excluded.timers, snapshot = excluded.snapshot;
      IF new_payloads::text <> '[]' THEN
        INSERT INTO "${schema}".payloads
        SELECT (SELECT created_seq FROM "${schema}".actors WHERE ${isActor('payload')}), name, text
        FROM json_to_recordset(new_payloads) AS payload (kind text, id text, name text, text text)
        ON CONFLICT (actor, name) DO UPDATE SET text = excluded.text;
      END IF;
      INSERT INTO "${schema}".journal
      SELECT seq + shift, write_rows.stamp, at, kind, id, session, event, "from", "to", by, detail
      FROM json_to_recordset(new_entries) AS entry (
        seq bigint, at float8, kind text, id text, session text, event text, "from" text, "to" text, by text, detail text);
      IF has_audience THEN
        DELETE FROM "${schema}".audiences WHERE actor = ANY (ARRAY (
          SELECT ${shifted('"createdSeq"')} FROM json_to_recordset(new_actors) AS changed ("createdSeq" bigint, audience text[])
          WHERE audience IS NOT NULL));
        INSERT INTO "${schema}".audiences SELECT unnest(audience), ${shifted('"createdSeq"')}
        FROM json_to_recordset(new_actors) AS changed ("createdSeq" bigint, audience text[]);
      END IF;
    END $f$;

    -- A whole optimistic commit, so that no client thinks while it has the lock. With no due_by, any change conflicts.
    -- It gives nothing if it comes too late, or if what the writer knew is no longer this store's past.
    CREATE OR REPLACE FUNCTION "${schema}".write_unless_changed(
      known_id text, known_format integer, known_removals bigint, known_head bigint, known_stamp bigint,
      deadline float8, due_by float8, most_news integer, most_timers integer,
      new_stamp bigint, has_audience boolean, new_actors json, new_payloads json, new_entries json, reads json)
    RETURNS json LANGUAGE plpgsql SET enable_seqscan = off SET plan_cache_mode = force_generic_plan SET jit = off
    AS $f$
    DECLARE head bigint; news json; has_conflict boolean := false;
    BEGIN
      PERFORM pg_advisory_xact_lock(${LOCK_CLASS}, '"${schema}".store'::regclass::integer);
      SELECT greatest(highest_deleted_seq, (SELECT max(seq) FROM "${schema}".journal)) INTO head FROM "${schema}".store
      WHERE id = known_id AND format = known_format AND removals = known_removals
        AND (SELECT stamp FROM "${schema}".journal WHERE seq = known_head) IS NOT DISTINCT FROM known_stamp
        AND extract(epoch FROM clock_timestamp()) * 1000 <= deadline;
      IF head IS NULL OR head - known_head NOT BETWEEN 0 AND most_news THEN RETURN NULL; END IF;
      IF head > known_head THEN
        SELECT json_agg(actor) FILTER (WHERE actor."changedSeq" = entry.seq),
          due_by IS NULL OR bool_or(actor."dueAt" <= due_by OR ARRAY [
            ${[
              ['kind', 'entry.kind'],
              ['id', 'entry.id'],
              ['state', 'entry.from_state'],
              ['state', 'entry.to_state'],
              ['key', 'actor.key'],
              ['session', 'actor.session'],
              ['group', 'actor."group"'],
            ]
              .map(([by, value]) => `'${by} ' || entry.kind || ' ' || ${value}`)
              .join(', ')}
          ] && ARRAY (
            SELECT by || ' ' || kind || ' ' || value FROM json_to_recordset(reads) AS read (kind text, by text, value text)
          )) IS TRUE
        INTO news, has_conflict FROM "${schema}".journal entry LEFT JOIN LATERAL (
          SELECT ${ACTOR_COLUMNS} FROM "${schema}".actors WHERE ${isActor('entry')} LIMIT 1
        ) actor ON true WHERE entry.seq > known_head;
      END IF;
      IF NOT has_conflict AND strpos(reads::text, 'unusedKey') > 0 THEN
        SELECT count(*) > 0 INTO has_conflict FROM json_to_recordset(reads) AS read (kind text, by text, value text), LATERAL (
          SELECT FROM "${schema}".actors
          WHERE hashtextextended(key, 0) = hashtextextended(read.value, 0) AND key = read.value AND kind || '' = read.kind LIMIT 1
        ) actor WHERE read.by = 'unusedKey';
      END IF;
      IF NOT has_conflict AND new_entries::text <> '[]' THEN
        PERFORM "${schema}".write_rows(
          known_head, head - known_head, new_stamp, has_audience, new_actors, new_payloads, new_entries);
      END IF;
      RETURN json_build_object(
        'hasConflict', has_conflict, 'head', head, 'news', news,
        'newestStamp', (SELECT stamp FROM "${schema}".journal ORDER BY seq DESC LIMIT 1),
        'timers', (SELECT coalesce(json_agg(timer), '[]') FROM (
          SELECT kind, id, due_at AS "dueAt" FROM "${schema}".actors
          WHERE due_at IS NOT NULL ORDER BY due_at, created_seq LIMIT most_timers) timer),
        'now', extract(epoch FROM clock_timestamp()) * 1000);
    END $f$;`,
];

export const FORMAT = migrations.length;
