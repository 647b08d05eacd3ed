import { setImmediate as nextTurn } from 'node:timers/promises';
import type { ActorFilter, ActorRow, JournalRow, StoreReader } from './store.js';

// Walks of a whole table, which hold up neither memory nor the event loop. No page is empty.

const ACTORS_AT_ONCE = 200;
const ENTRIES_AT_ONCE = 500;

export async function* actorPages(
  reader: Pick<StoreReader, 'findActors'>,
  filter: ActorFilter = {},
): AsyncGenerator<ActorRow[]> {
  for (let createdAfter: number | undefined = 0; createdAfter !== undefined; await nextTurn()) {
    const rows: ActorRow[] = await reader.findActors({ createdAfter, limit: ACTORS_AT_ONCE, ...filter });
    if (rows.length > 0) yield rows;
    createdAfter = rows[ACTORS_AT_ONCE - 1]?.createdSeq;
  }
}

export async function* journalPages(
  reader: Pick<StoreReader, 'readJournal'>,
  after: number,
  through: number,
): AsyncGenerator<JournalRow[]> {
  for (let cursor = after; cursor < through; await nextTurn()) {
    const rows = (await reader.readJournal(cursor, ENTRIES_AT_ONCE)).filter(({ seq }) => seq <= through);
    if (rows.length > 0) yield rows;
    cursor = rows[ENTRIES_AT_ONCE - 1]?.seq ?? through;
  }
}
