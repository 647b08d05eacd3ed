import type { Database } from 'better-sqlite3';
import type { Changes } from '../../../runtime/engine/store.js';

/** Gives the function that writes a transaction's changes. The caller holds the lock, and commits. */
export function prepareWriter(db: Database): (changes: Changes) => void {
  // SQLite rewrites the index of every column that is set, changed or not, so this update leaves `key` alone.
  const advanceActor = db.prepare(`
    UPDATE actors
    SET changed_seq = ?, version = ?, state = ?, session = ?, rank = ?, lane = ?, due_at = ?, timers = ?, snapshot = ?
    WHERE created_seq = ? AND kind = ? AND id = ? AND key IS ? AND group_name IS ?`);
  const putActor = db.prepare(`
    INSERT INTO actors
      (changed_seq, version, state, session, rank, lane, due_at, timers, snapshot, created_seq, kind, id, key, group_name)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (kind, id) DO UPDATE SET changed_seq = excluded.changed_seq,
      version = excluded.version, state = excluded.state, session = excluded.session, key = excluded.key,
      rank = excluded.rank, lane = excluded.lane, due_at = excluded.due_at, timers = excluded.timers, snapshot = excluded.snapshot`);
  const putPayload = db.prepare(`
    INSERT INTO payloads (actor, name, text)
    VALUES ((SELECT created_seq FROM actors WHERE kind = ? AND id = ?), ?, ?)
    ON CONFLICT (actor, name) DO UPDATE SET text = excluded.text`);
  const clearAudience = db.prepare('DELETE FROM audiences WHERE actor = ?');
  const addToAudience = db.prepare('INSERT INTO audiences (name, actor) VALUES (?, ?)');
  const appendEntry = db.prepare(`
    INSERT INTO journal (seq, at, kind, id, session, event, from_state, to_state, by, detail)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`);

  return ({ actors, payloads, journal }) => {
    const firstSeq = journal[0]?.seq ?? Infinity;
    for (const actor of actors) {
      const { changedSeq, version, state, session, rank, lane, dueAt, timers, snapshot } = actor;
      const identity = [actor.createdSeq, actor.kind, actor.id, actor.key, actor.group];
      const values = [changedSeq, version, state, session, rank, lane, dueAt, timers, snapshot, ...identity];
      const isNew = actor.createdSeq >= firstSeq;
      if (isNew || advanceActor.run(...values).changes === 0) putActor.run(...values);
      if (!actor.audience) continue;
      clearAudience.run(actor.createdSeq);
      for (const name of actor.audience) addToAudience.run(name, actor.createdSeq);
    }
    for (const { kind, id, name, text } of payloads) putPayload.run(kind, id, name, text);
    for (const { seq, at, kind, id, session, event, from, to, by, detail } of journal) {
      appendEntry.run(seq, at, kind, id, session, event, from, to, by, detail);
    }
  };
}
