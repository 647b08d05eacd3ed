import { actorKey } from '../../../runtime/engine/actor-kind.js';
import type { ActorRow, StoreReader, TimerRow } from '../../../runtime/engine/store.js';
import { batched } from './batching-reader.js';
import type { BulkReader } from './reader.js';
import { MOST_READ_AHEAD, type WorkingSet } from './working-set.js';

export const TIMERS_WITH_LOCK = 4;

/**
 * The reads of one transaction. Its commands run one after another, perhaps while every other writer waits, so each
 * round trip counts. It makes one only for what neither the working set nor the server's last reply can answer.
 */
export function transactionReader(
  bulk: BulkReader,
  known: WorkingSet,
  timers: readonly TimerRow[],
): StoreReader {
  const payloads = new Map<string, string | undefined>();
  // What a command reads side by side, such as a task's children or its notes, shares round trips.
  const readActor = batched(bulk.getActors);
  const readPayload = batched(bulk.getPayloads);
  let lastFound: readonly ActorRow[] = [];
  const found = (rows: ActorRow[]) => {
    for (const row of rows) known.remember(row);
    if (rows.length > 0) lastFound = rows;
    return rows;
  };

  return {
    ...bulk,

    async getActor(kind, id) {
      const recalled = known.recall(kind, id);
      if (recalled) return recalled;
      const row = await readActor({ kind, id });
      if (row) known.remember(row);
      return row;
    },

    findActors: async (query) => found(await known.find(query, bulk)),
    countActors: (filter) => known.count(filter, bulk),
    async firstInLine(line, limit) {
      const front = await known.frontOf(line, limit, bulk);
      // A transaction that asks for more than one is a batch of claims, and will want the bodies behind.
      return found(limit > 1 ? front : front.slice(0, limit)).slice(0, limit);
    },

    async soonestTimers(limit, exceptKinds = []) {
      const wanted = timers.filter(({ kind }) => !exceptKinds.includes(kind));
      const areEnough = wanted.length >= limit || timers.length < TIMERS_WITH_LOCK;
      return areEnough ? wanted.slice(0, limit) : bulk.soonestTimers(limit, exceptKinds);
    },

    // Reads ahead: a batch of claims that reads one task's body will read the next one's too.
    async getPayload(kind, id, name) {
      const keyOf = (owner: string) => `${name}/${actorKey(kind, owner)}`;
      if (!payloads.has(keyOf(id))) {
        const place = lastFound.findIndex((row) => row.kind === kind && row.id === id);
        const ids =
          place < 0 || name !== 'body'
            ? [id]
            : lastFound.slice(place, place + MOST_READ_AHEAD).map((row) => row.id);
        const texts = await Promise.all(ids.map((owner) => readPayload({ kind, id: owner, name })));
        ids.forEach((owner, index) => payloads.set(keyOf(owner), texts[index]));
      }
      return payloads.get(keyOf(id));
    },
  };
}
