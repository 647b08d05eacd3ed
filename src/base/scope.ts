import { AsyncLocalStorage } from 'node:async_hooks';
import { processWide } from './copies.js';
import { HandraiseError } from './error.js';

/** What a request inherits from the deadlines, guarded calls, turns and jobs that it is made within, outermost first. */
export interface Scope {
  signals: readonly AbortSignal[];
  /** The ids of guarded calls. */
  calls: readonly string[];
  /** As they are written in `HANDRAISE_TURN`. */
  turns: readonly string[];
  /** The ids of jobs. */
  jobs: readonly string[];
  /** The innermost guarded call or activity. */
  call?: CurrentCall;
  /** Hears that the code has begun to wait on a stored actor, and gives a function that hears the end of that. */
  onWait?: () => () => void;
}

/** A guarded call or an activity, as the code inside it sees it. */
export interface CurrentCall {
  /** The same for every try, so it serves as an idempotency key. */
  id: string;
  /** Aborts when the work is no longer wanted. */
  signal: AbortSignal;
}

interface Frame extends Scope {
  outer?: Frame;
  /** Its body has ended unaborted, so what that left behind, such as a timer, is no longer inside it. */
  isOver: boolean;
}

const storage = processWide('scope', () => new AsyncLocalStorage<Frame>());
const outermost: Scope = { signals: [], calls: [], turns: [], jobs: [] };

function currentFrame(): Frame | undefined {
  let frame = storage.getStore();
  while (frame?.isOver) frame = frame.outer;
  return frame;
}

export const currentScope = (): Scope => currentFrame() ?? outermost;

/**
 * The guarded call or the activity that the caller runs inside. It throws outside of one.
 * @example
 * const charge = () => fetch('http://localhost:3000/charges', { headers: { 'Idempotency-Key': currentCall().id } });
 */
export function currentCall(): CurrentCall {
  const { call } = currentScope();
  if (call) return call;
  throw new HandraiseError(
    'invalid_argument',
    '`currentCall` works only inside a guarded function, or inside logic that a machine under `hr.actors` invokes.',
  );
}

export async function runInScope<T>(added: Partial<Scope>, body: () => T | PromiseLike<T>): Promise<T> {
  const { signals = [], calls = [], turns = [], jobs = [] } = added;
  const outer = currentScope();
  const frame: Frame = {
    signals: [...outer.signals, ...signals],
    calls: [...outer.calls, ...calls],
    turns: [...outer.turns, ...turns],
    jobs: [...outer.jobs, ...jobs],
    call: added.call ?? outer.call,
    onWait: added.onWait ?? outer.onWait,
    outer: currentFrame(),
    isOver: false,
  };
  try {
    return await storage.run(frame, body);
  } finally {
    frame.isOver = !signals.some(({ aborted }) => aborted);
  }
}

/** The signals that a request obeys: its own, and those that it inherits. */
export function signalsWith(signal: AbortSignal | undefined): readonly AbortSignal[] {
  const { signals } = currentScope();
  return signal ? [...signals, signal] : signals;
}
