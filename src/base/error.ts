import { inspect } from 'node:util';
import { recognizeAcrossCopies } from './copies.js';

export type ErrorCode =
  /** An argument or option is missing, misspelt or of the wrong shape. */
  | 'invalid_argument'
  | 'invalid_config'
  | 'invalid_plan'
  /** A file is no whole, unaltered export, or an export cannot be written where it was to go. */
  | 'invalid_export'
  | 'limit_exceeded'
  /** A link names a task that the board lacks, or would make tasks wait on one another. */
  | 'unknown_task'
  | 'cycle'
  /** A dispatcher could not start its worker, and has stopped, or the server could not listen. */
  | 'cannot_start'
  /** A job with that id has not ended. */
  | 'busy'
  /** A guarded call guarded itself, or every slot of a pool waits on the pool. */
  | 'deadlock'
  /** A guarded command tried to do what only a human may. */
  | 'forbidden'
  | 'closed'
  /** A machine of the user's does something that a stored actor cannot. */
  | 'unsupported_machine'
  /** One stored actor cannot be read. The others are unaffected. */
  | 'actor_damaged'
  | 'store_busy'
  /** The server could not be reached, and nothing was changed. */
  | 'store_unreachable'
  /** There is no longer a way to learn whether a commit had reached the server. */
  | 'store_in_doubt'
  /** The server refused the user, the password or a permission. */
  | 'store_denied'
  | 'store_full'
  | 'store_read_only'
  /** The file is something other than a handraise store. */
  | 'store_foreign'
  | 'store_too_new'
  /** The store must be migrated, and an earlier release has work under way in it. */
  | 'store_in_use'
  /** An import needs a store that has never been used. */
  | 'store_not_empty'
  /** The store that this runtime opened is gone, or another is in its place. Close the runtime, and open it again. */
  | 'store_replaced'
  /** The store went back to an older state during a wait or a stream. The runtime goes on with that state. */
  | 'store_restored'
  | 'store_damaged'
  | 'store_failed';

/** Misuse or a storage fault. Expected outcomes, such as a denial, are values instead. */
export class HandraiseError extends Error {
  override readonly name = 'HandraiseError';
  /** Stable across releases; the message is not. */
  readonly code: ErrorCode;

  static {
    recognizeAcrossCopies(this, 'HandraiseError');
  }

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function hasCode(error: unknown, code: ErrorCode): error is HandraiseError {
  return error instanceof HandraiseError && error.code === code;
}

/** The store's fault, and so no fault of whatever was being done with it. */
export function isStoreFault(error: unknown): error is HandraiseError {
  return error instanceof HandraiseError && (error.code.startsWith('store_') || error.code === 'closed');
}

/** Nothing was changed, and the same may succeed later with nothing mended. */
export function isTransient(error: unknown): error is HandraiseError {
  return hasCode(error, 'store_busy') || hasCode(error, 'store_unreachable');
}

/** JavaScript can throw anything. */
export function toError(thrown: unknown): Error {
  if (thrown instanceof Error) return thrown;
  return new Error(typeof thrown === 'string' ? thrown : inspect(thrown), { cause: thrown });
}

export function closedError(): HandraiseError {
  return new HandraiseError(
    'closed',
    'This handraise runtime is closed. What it stored is kept: open another to go on.',
  );
}

const REMEMBERED_WARNINGS = 1000;

/** Polls and retries meet the same fault again and again. Its listener hears of it once, and cannot break them. */
export function warnOnce(listener: (warning: Error) => void): (warning: Error) => void {
  const given = new Set<string>();
  return (warning) => {
    if (given.has(warning.message)) return;
    if (given.size >= REMEMBERED_WARNINGS) given.clear();
    given.add(warning.message);
    queueMicrotask(() => listener(warning));
  };
}
