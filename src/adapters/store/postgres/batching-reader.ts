import type { StoreReader } from '../../../runtime/engine/store.js';
import type { BulkReader } from './reader.js';

/** Rows in one query. A payload may have megabytes. */
const MOST_IN_BATCH = 200;

/**
 * The reads outside a transaction. A hundred waiters wake together and ask much the same, so the reads of one
 * tick share round trips. None joins a query that has been sent, so each still sees all that came before it.
 */
export function batchingReader(bulk: BulkReader): StoreReader {
  const getActor = batched(bulk.getActors);
  const getPayload = batched(bulk.getPayloads);
  return {
    ...bulk,
    getActor: (kind, id) => getActor({ kind, id }),
    getPayload: (kind, id, name) => getPayload({ kind, id, name }),
    findActors: deduplicated(bulk.findActors),
    soonestTimers: deduplicated(bulk.soonestTimers),
    readJournal: deduplicated(bulk.readJournal),
    journalHead: deduplicated(bulk.journalHead),
  };
}

/** Resolves after the promise jobs that are queued now, and all that they lead to. */
const endOfTick = () => new Promise<void>((resolve) => queueMicrotask(() => process.nextTick(resolve)));

export function batched<Name, Value>(getMany: (names: Name[]) => Promise<(Value | undefined)[]>) {
  let batch: { names: Name[]; values: Promise<(Value | undefined)[]> } | undefined;
  return async (name: Name): Promise<Value | undefined> => {
    if (!batch || batch.names.length === MOST_IN_BATCH) {
      const names: Name[] = [];
      const values = endOfTick().then(() => {
        if (batch?.names === names) batch = undefined;
        return getMany(names);
      });
      batch = { names, values };
    }
    const place = batch.names.push(name) - 1;
    return (await batch.values)[place];
  };
}

function deduplicated<Args extends unknown[], Value>(read: (...args: Args) => Promise<Value>) {
  const unsent = new Map<string, Promise<Value>>();
  return (...args: Args): Promise<Value> => {
    const key = JSON.stringify(args);
    const send = () => {
      unsent.delete(key);
      return read(...args);
    };
    const value = unsent.get(key) ?? endOfTick().then(send);
    unsent.set(key, value);
    return value;
  };
}
