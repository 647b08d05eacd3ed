import { HandraiseError } from '../../base/error.js';
import type { Finding } from '../../runtime/engine/store-upkeep.js';

// The errors and findings that all stores share. `where` is a path, or a URL without its password.

export function storeClosed(where: string): HandraiseError {
  return new HandraiseError('closed', `The store at ${where} is closed. Open it again to go on.`);
}

export function storeReplaced(where: string, how: string): HandraiseError {
  return new HandraiseError(
    'store_replaced',
    `The store at ${where} is no longer the one that this process opened: ${how}. Nothing more is written to ` +
      'it from here. Restart this process, or open the store again.',
  );
}

export function transactionEnded(where: string): HandraiseError {
  return new HandraiseError(
    'store_failed',
    `A transaction on the store at ${where} had already ended, so it wrote nothing. Begin another.`,
  );
}

export function foreignStore(where: string, what: string, advice: string, cause?: Error): HandraiseError {
  return new HandraiseError(
    'store_foreign',
    `${where} is not a handraise store: it is ${what}. It is untouched. ${advice}`,
    cause && { cause },
  );
}

export function storeTooNew(where: string, format: number, newestKnown: number): HandraiseError {
  return new HandraiseError(
    'store_too_new',
    `The store at ${where} has format ${format}, and this release of handraise knows formats up to ` +
      `${newestKnown}. It is untouched. Upgrade handraise to use it.`,
  );
}

export function storeNotEmpty(where: string): HandraiseError {
  return new HandraiseError(
    'store_not_empty',
    `The store at ${where} has been used, and an import needs one that has not. Nothing was imported. ` +
      'Name a new file, or a new `?namespace=`, as the store.',
  );
}

export const problem = (message: string, mend: string): Finding => ({ severity: 'problem', message, mend });
