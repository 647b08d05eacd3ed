import type { Database } from 'better-sqlite3';
import type { ActorRow, Changes, JournalRow, PayloadRow } from '../../runtime/engine/store.js';

/** Gives the function that writes a transaction's changes. The caller holds the lock, and commits. */
export function prepareWriter(db: Database): (changes: Changes) => void {
  const putActor = db.prepare<ActorRow>(`
    INSERT INTO actors (created_seq, kind, id, version, state, session, key, due_at, timers, snapshot)
    VALUES (:createdSeq, :kind, :id, :version, :state, :session, :key, :dueAt, :timers, :snapshot)
    ON CONFLICT (kind, id) DO UPDATE SET
      version = :version, state = :state, session = :session, key = :key,
      due_at = :dueAt, timers = :timers, snapshot = :snapshot`);
  const putPayload = db.prepare<PayloadRow>(`
    INSERT INTO payloads (kind, id, name, text) VALUES (:kind, :id, :name, :text)
    ON CONFLICT (kind, id, name) DO UPDATE SET text = :text`);
  const appendEntry = db.prepare<JournalRow>(`
    INSERT INTO journal (seq, at, kind, id, session, event, from_state, to_state, by, detail)
    VALUES (:seq, :at, :kind, :id, :session, :event, :from, :to, :by, :detail)`);

  return ({ actors, payloads, journal }) => {
    for (const actor of actors) putActor.run(actor);
    for (const payload of payloads) putPayload.run(payload);
    for (const entry of journal) appendEntry.run(entry);
  };
}
