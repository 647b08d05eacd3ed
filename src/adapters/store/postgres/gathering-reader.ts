import type { StoreReader } from '../../../runtime/engine/store.js';
import type { BulkReader } from './reader.js';

/** Of rows at once, since a payload may have megabytes. */
const MOST_GATHERED = 200;

/**
 * The reads outside a transaction. A hundred waiters wake together and ask much the same, so the reads of one
 * tick share round trips. None joins a query that has been sent, so each still sees all that came before it.
 */
export function gatheringReader(bulk: BulkReader): StoreReader {
  const getActor = gathered(bulk.getActors);
  const getPayload = gathered(bulk.getPayloads);
  return {
    ...bulk,
    getActor: (kind, id) => getActor({ kind, id }),
    getPayload: (kind, id, name) => getPayload({ kind, id, name }),
    findActors: shared(bulk.findActors),
    soonestTimers: shared(bulk.soonestTimers),
    readJournal: shared(bulk.readJournal),
    journalHead: shared(bulk.journalHead),
  };
}

/** After the promise jobs that are queued now, and all that they lead to. */
const endOfTick = () => new Promise<void>((resolve) => queueMicrotask(() => process.nextTick(resolve)));

function gathered<Name, Value>(getMany: (names: Name[]) => Promise<(Value | undefined)[]>) {
  let batch: { names: Name[]; values: Promise<(Value | undefined)[]> } | undefined;
  return async (name: Name): Promise<Value | undefined> => {
    if (!batch || batch.names.length === MOST_GATHERED) {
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

function shared<Args extends unknown[], Value>(read: (...args: Args) => Promise<Value>) {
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
