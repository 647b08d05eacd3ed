import { anyAborted, onAbort } from '../../base/abort.js';
import { hasCode } from '../../base/error.js';
import type { WaitLimit } from '../../base/wait-limit.js';
import type { Context } from '../context.js';
import type { Transaction } from '../engine/transaction.js';
import { untilCommitted } from '../engine/until-committed.js';
import { promptKind, type StoredPrompt } from './prompt-kind.js';

export const WITHDRAWN = 'Its asker withdrew it.';
export const NOT_YET_WITHDRAWN =
  'The store is locked or away, so the withdrawal is not stored yet. It is tried for as long as this process has the store open.';

/** Ties prompts to the signals that withdraw them. A tie outlasts the wait, for an asker that left with `pending`. */
export class Withdrawals {
  readonly #context: Context;
  /** Sets of ids, so that coming back to a prompt a thousand times ties it once. */
  readonly #idsBySignal = new WeakMap<AbortSignal, Set<string>>();

  constructor(context: Context) {
    this.#context = context;
  }

  tie(id: string, signals: readonly AbortSignal[]): void {
    if (anyAborted(signals)) this.#withdrawInBackground(id);
    else for (const signal of signals) this.#idsOf(signal).add(id);
  }

  untie(id: string, signals: readonly AbortSignal[]): void {
    for (const signal of signals) this.#idsBySignal.get(signal)?.delete(id);
  }

  /** Returns the prompt afterwards. The chart ignores a withdrawal that comes too late. */
  async withdraw(id: string, waitLimit: WaitLimit): Promise<StoredPrompt> {
    const cancel = (tx: Transaction) =>
      tx.sendTo({ kind: promptKind, id }, { type: 'cancel', reason: WITHDRAWN });
    return (await this.#context.engine.execute(cancel, { waitLimit })).actor;
  }

  #withdrawInBackground(id: string): void {
    void untilCommitted(this.#context, () => this.withdraw(id, this.#context.engine.untilClosing));
  }

  #idsOf(signal: AbortSignal): Set<string> {
    const known = this.#idsBySignal.get(signal);
    if (known) return known;
    const ids = new Set<string>();
    this.#idsBySignal.set(signal, ids);
    // `close()` aborts running calls, and the prompts that those had opened stay for the next start.
    onAbort(
      [signal],
      (reason) => hasCode(reason, 'closed') || ids.forEach((id) => this.#withdrawInBackground(id)),
    );
    return ids;
  }
}
