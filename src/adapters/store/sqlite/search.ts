import type { Database } from 'better-sqlite3';
import type { Indexing, StoreSearch } from '../../../runtime/engine/store-search.js';
import { createSearch } from '../search.js';
import type { Connection } from './connection.js';

export function sqliteSearch(connection: Connection): StoreSearch {
  return createSearch({
    query: <Row>(text: string, values: unknown[]) => {
      const byNumber = Object.fromEntries(values.map((value, index) => [index + 1, value]));
      return connection.retryWhileBusy(() => connection.db.prepare<object, Row>(text).all(byNumber));
    },
    prefix: '',
    positionOf: 'instr',
    fewestAtOnce: 200,
  });
}

/** The caller holds the lock, and commits. */
export function writeIndexing(db: Database, { entries, range }: Indexing): void {
  const put = db.prepare(`
    INSERT OR REPLACE INTO search_entries (seq, actor, list, at, tags, words)
    SELECT ?, created_seq, ?, ?, ?, ? FROM actors WHERE created_seq = ? AND changed_seq = coalesce(?, changed_seq)`);
  for (const { seq, list, at, tags, words, actor, changedSeq } of entries)
    put.run(seq, list, at, tags, words, actor, changedSeq);
  db.prepare(`
    INSERT INTO search_range VALUES (1, ?, ?)
    ON CONFLICT DO UPDATE SET after = min(after, excluded.after), through = max(through, excluded.through)
    WHERE excluded.after <= through AND excluded.through >= after`).run(range.after, range.through);
}
