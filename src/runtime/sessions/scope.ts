import { AsyncLocalStorage } from 'node:async_hooks';

/** What a request inherits from the deadlines and guarded calls that it is made within. */
export interface Scope {
  signals: readonly AbortSignal[];
  /** The ids of the enclosing guarded calls, outermost first. */
  calls: readonly string[];
}

const storage = new AsyncLocalStorage<Scope>();

export const currentScope = (): Scope => storage.getStore() ?? { signals: [], calls: [] };

export function runInScope<T>({ signal, call }: { signal: AbortSignal; call?: string }, body: () => T): T {
  const { signals, calls } = currentScope();
  return storage.run({ signals: [...signals, signal], calls: call ? [...calls, call] : calls }, body);
}
