import { HandraiseError } from '../error.js';

/** From a transaction's read or commit: the store has lost it, for certain with nothing written. Begin again. */
export class TransactionLost extends HandraiseError {
  constructor(message: string) {
    super('store_unreachable', message);
  }
}
