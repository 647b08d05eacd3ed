import { AsyncLocalStorage } from 'node:async_hooks';

/** What a request inherits from the deadlines and guarded calls that it is made within. */
export interface Scope {
  signals: readonly AbortSignal[];
  /** The ids of the enclosing guarded calls, outermost first. */
  calls: readonly string[];
}

interface Frame extends Scope {
  outer?: Frame;
  /** Its body has ended well, so what that left behind, such as a timer, is no longer inside it. */
  isOver: boolean;
}

const storage = new AsyncLocalStorage<Frame>();

function currentFrame(): Frame | undefined {
  let frame = storage.getStore();
  while (frame?.isOver) frame = frame.outer;
  return frame;
}

export const currentScope = (): Scope => currentFrame() ?? { signals: [], calls: [] };

export async function runInScope<T>(
  { signal, call }: { signal: AbortSignal; call?: string },
  body: () => T | PromiseLike<T>,
): Promise<T> {
  const { signals, calls } = currentScope();
  const frame = {
    signals: [...signals, signal],
    calls: call ? [...calls, call] : calls,
    outer: currentFrame(),
    isOver: false,
  };
  try {
    return await storage.run(frame, body);
  } finally {
    frame.isOver = !signal.aborted;
  }
}
