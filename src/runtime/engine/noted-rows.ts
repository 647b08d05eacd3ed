import type { OverlaySource } from './overlay.js';
import type { ActorRow } from './store.js';

/** The same reads. Of the rows that each gives, `note` hears of the one that was changed last. */
export function notingRows(source: OverlaySource, note: (row: ActorRow) => void): OverlaySource {
  const noted = (rows: ActorRow[]) => {
    if (rows.length > 0) note(rows.reduce(changedLast));
    return rows;
  };
  return {
    async getActor(kind, id) {
      const row = await source.getActor(kind, id);
      if (row) note(row);
      return row;
    },
    findActors: async (query) => noted(await source.findActors(query)),
    firstInLine: async (line, limit) => noted(await source.firstInLine(line, limit)),
    countActors: (filter) => source.countActors(filter),
    getPayload: (kind, id, name) => source.getPayload(kind, id, name),
    readJournal: (after, limit) => source.readJournal(after, limit),
    soonestTimers: (limit, exceptKinds) => source.soonestTimers(limit, exceptKinds),
  };
}

export const changedLast = (one: ActorRow, other: ActorRow): ActorRow =>
  one.changedSeq >= other.changedSeq ? one : other;
