import { onAbort } from '../../base/abort.js';
import type { Context } from '../context.js';
import { ActorCodec } from '../engine/actor-codec.js';
import type { StoreUpkeep } from '../engine/store-upkeep.js';
import type { TransactionContext } from '../engine/transaction.js';

/** Runs `work` with the store's upkeep open, and closes that afterwards. */
export async function withUpkeep<T>(
  { store, closing }: Context,
  work: (upkeep: StoreUpkeep) => Promise<T>,
): Promise<T> {
  closing.throwIfAborted();
  const upkeep = await store.openUpkeep();
  // Closing must interrupt the work, which may be waiting on a stream while it holds the lock.
  const stopListening = onAbort([closing], () => upkeep.close());
  try {
    return await work(upkeep);
  } finally {
    stopListening();
    upkeep.close();
  }
}

/** For reading actors and sending them events outside the engine's own transactions. */
export function transactionContext({ engine, links }: Context): TransactionContext {
  return { codec: new ActorCodec(), links, warn: (warning) => engine.warn(warning) };
}
