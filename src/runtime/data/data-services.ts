import type { Workspaces } from '../board/workspaces.js';
import type { Config } from '../config.js';
import { ActorCodec } from '../engine/actor-codec.js';
import type { Engine } from '../engine/engine.js';
import type { Store } from '../engine/store.js';
import type { StoreUpkeep } from '../engine/store-upkeep.js';
import type { TransactionContext } from '../engine/transaction.js';
import type { Operator } from '../human-only.js';
import type { Children } from '../jobs/children.js';
import { linksFor } from '../links.js';
import { onAbort } from '../on-abort.js';

/** The port for exports on disk. Its own faults are `invalid_export`. */
export interface ExportFiles {
  read(path: string): AsyncIterable<Uint8Array>;
  /** The file is private, and gets its name only once it is whole. It replaces only one that begins with `mark`. */
  write(path: string, text: AsyncIterable<string>, mark: string): Promise<void>;
}

export interface DataServices {
  engine: Engine;
  store: Store;
  config: Config;
  operator: Operator;
  children: Children;
  workspaces: Workspaces;
  exportFiles: ExportFiles;
  closing: AbortSignal;
}

export async function withUpkeep<T>(
  { store, closing }: DataServices,
  work: (upkeep: StoreUpkeep) => Promise<T>,
): Promise<T> {
  closing.throwIfAborted();
  const upkeep = await store.openUpkeep();
  // The work may be waiting on a stream, with the lock in hand.
  const stopListening = onAbort([closing], () => upkeep.close());
  try {
    return await work(upkeep);
  } finally {
    stopListening();
    upkeep.close();
  }
}

/** For reading actors and sending them events beside the engine. */
export function contextFor({ engine, config }: DataServices): TransactionContext {
  return { codec: new ActorCodec(), links: linksFor(config), warn: (warning) => engine.warn(warning) };
}
