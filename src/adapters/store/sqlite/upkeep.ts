import type { Database } from 'better-sqlite3';
import type { Changes, StoreReader } from '../../../runtime/engine/store.js';
import {
  ACTORS_PER_PAGE,
  BYTES_PER_PAGE,
  type Amendment,
  type StoreUpkeep,
  type StoreView,
  type WholeActor,
} from '../../../runtime/engine/store-upkeep.js';
import { storeNotEmpty } from '../faults.js';
import { ACTOR_COLUMNS, LIMIT } from './actor-query.js';
import { writeBackup } from './backup.js';
import { sqliteChecks } from './checks.js';
import { Connection } from './connection.js';
import { createReader } from './reader.js';
import { migrations } from './schema.js';
import { writeIndexing } from './search.js';
import type { HeldLock } from './write-lock.js';
import { prepareWriter } from './writer.js';

export interface OpenedStore {
  connection: Connection;
  /** Absent for a store in memory. */
  file: string | undefined;
  reader: StoreReader;
  takeLock: () => Promise<HeldLock>;
  write: (changes: Changes) => void;
  ring: () => void;
}

const SIDE_CONNECTION = { busyTimeoutMs: 30_000 };

export function sqliteUpkeep({ connection, file, reader, takeLock, write, ring }: OpenedStore): StoreUpkeep {
  const { db } = connection;
  const remove = connection.run(() => prepareRemover(db));

  /** As in every transaction here, the writes and the commit are one synchronous step. */
  async function underLock(prepare: () => Promise<() => void>): Promise<void> {
    const held = await takeLock();
    try {
      held.commit(await prepare());
    } finally {
      held.release();
    }
    ring();
  }

  async function atOneMoment<T>(look: (view: StoreView, side: Database) => Promise<T>): Promise<T> {
    // A second connection cannot reach a store in memory, so it gets a copy.
    const side = connection.run(
      () => new Connection(file ?? db.serialize(), { ...SIDE_CONNECTION, readonly: true }),
    );
    try {
      const view = await side.retryWhileBusy(() => createView(side));
      side.run(() => side.db.exec('BEGIN'));
      // SQLite takes the transaction's snapshot at its first read.
      await view.journalHead();
      return await look(view, side.db);
    } finally {
      side.close();
    }
  }

  async function requireEmpty(): Promise<void> {
    if ((await reader.journalHead()) > 0) throw storeNotEmpty(db.name);
  }

  return {
    view: (look) => atOneMoment((view) => look(view)),

    copyTo: (path, signal) =>
      atOneMoment(async (view, side) => {
        await writeBackup(side, path, signal);
        return { actors: (await view.countStates()).reduce((sum, { actors }) => sum + actors, 0) };
      }),

    amend: (plan) =>
      underLock(async () => {
        const amendment = await plan(reader);
        return () => {
          remove(amendment);
          if (amendment.changes) write(amendment.changes);
          if (amendment.indexing) writeIndexing(db, amendment.indexing);
        };
      }),

    async load(fill) {
      await requireEmpty();
      // With no name, SQLite makes a private file that goes with the connection, even after a crash.
      const draft = connection.run(() => new Connection('', SIDE_CONNECTION));
      try {
        draft.run(() => migrations.forEach((migrate) => migrate(draft.db)));
        const writeDraft = draft.db.transaction(prepareWriter(draft.db));
        const head = await fill({
          ...createReader(draft),
          write: async (changes) => draft.run(() => writeDraft(changes)),
        });
        await underLock(async () => {
          await requireEmpty();
          return () => {
            for (const table of ['actors', 'payloads', 'audiences', 'journal'])
              copyTable(table, draft.db, db);
            db.prepare('UPDATE store SET highest_deleted_seq = ?').run(head);
          };
        });
      } finally {
        draft.close();
      }
    },

    checks: sqliteChecks(connection, file),
    close() {},
  };
}

function createView(connection: Connection): StoreView {
  const { db } = connection;
  db.pragma('cache_size = -4096');
  const actors = db.prepare<[number, number], Omit<WholeActor, 'payloads'>>(
    `SELECT ${ACTOR_COLUMNS} FROM actors WHERE created_seq > ? ORDER BY created_seq ${LIMIT}`,
  );
  const payloads = db
    .prepare<[number], [string, string]>('SELECT name, text FROM payloads WHERE actor = ? ORDER BY name')
    .raw();

  function page(createdAfter: number): WholeActor[] {
    const found: WholeActor[] = [];
    let size = 0;
    for (const row of actors.iterate(createdAfter, ACTORS_PER_PAGE)) {
      const texts = payloads.all(row.createdSeq);
      found.push({ payloads: Object.fromEntries(texts), ...row });
      size += texts.reduce((sum, [, text]) => sum + text.length, row.snapshot.length);
      if (size > BYTES_PER_PAGE) break;
    }
    return found;
  }
  return { ...createReader(connection), wholeActors: async (after) => connection.run(() => page(after)) };
}

function prepareRemover(db: Database): (amendment: Amendment) => void {
  const ofActor = 'WHERE actor = (SELECT created_seq FROM actors WHERE kind = ? AND id = ?)';
  const payloads = db.prepare(`DELETE FROM payloads ${ofActor}`);
  const audience = db.prepare(`DELETE FROM audiences ${ofActor}`);
  const searchEntries = db.prepare(`DELETE FROM search_entries ${ofActor}`);
  const actor = db.prepare('DELETE FROM actors WHERE kind = ? AND id = ?');
  const entry = db.prepare('DELETE FROM journal WHERE seq = ?');
  return ({ emptiedActors = [], removedActors = [], removedEntries = [] }) => {
    for (const { kind, id } of [...emptiedActors, ...removedActors]) {
      payloads.run(kind, id);
      searchEntries.run(kind, id);
    }
    for (const { kind, id } of removedActors) {
      audience.run(kind, id);
      actor.run(kind, id);
    }
    for (const seq of removedEntries) entry.run(seq);
  };
}

function copyTable(table: string, from: Database, to: Database): void {
  const rows = from.prepare<[], unknown[]>(`SELECT * FROM ${table}`).raw();
  const places = rows.columns().map(() => '?');
  const insert = to.prepare(`INSERT INTO ${table} VALUES (${places.join(', ')})`);
  for (const row of rows.iterate()) insert.run(row);
}
