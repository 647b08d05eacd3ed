import type { Indexing, StoreSearch } from '../../../runtime/engine/store-search.js';
import { createSearch } from '../search.js';
import type { Query } from './connection.js';

/** `query` has a connection of its own, so a scan is one statement: 77 ms for 100,000 entries, and 260 ms in slices. */
export const postgresSearch = (query: Query, schema: string): StoreSearch =>
  createSearch({ query, prefix: `"${schema}".`, positionOf: 'strpos' });

/** The caller holds the lock, and commits. */
export async function writeIndexing(
  query: Query,
  schema: string,
  { entries, range }: Indexing,
): Promise<void> {
  await query(
    `INSERT INTO "${schema}".search_entries SELECT seq, actor, list, at, tags, words
     FROM json_to_recordset($1) AS entry (
       seq bigint, actor bigint, "changedSeq" bigint, list text, at bigint, tags text, words text)
     WHERE (SELECT changed_seq = coalesce("changedSeq", changed_seq) FROM "${schema}".actors WHERE created_seq = actor)
     ON CONFLICT (seq) DO UPDATE SET at = excluded.at, tags = excluded.tags, words = excluded.words`,
    [JSON.stringify(entries)],
  );
  await query(
    `INSERT INTO "${schema}".search_range AS known VALUES (1, $1, $2) ON CONFLICT (id) DO UPDATE
     SET after = least(known.after, excluded.after), through = greatest(known.through, excluded.through)
     WHERE excluded.after <= known.through AND excluded.through >= known.after`,
    [range.after, range.through],
  );
}
