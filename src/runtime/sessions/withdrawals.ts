import type { Engine } from '../engine/engine.js';
import { hasCode } from '../error.js';
import { anyAborted, onAbort } from '../on-abort.js';
import { promptKind, type StoredPrompt } from '../prompts/prompt-kind.js';
import { untilCommitted } from '../until-committed.js';

export const WITHDRAWN = 'Its asker withdrew it.';

/** Ties prompts to the signals that withdraw them. A tie outlasts the wait, for an asker that left with `pending`. */
export class Withdrawals {
  readonly #engine: Engine;
  readonly #closing: AbortSignal;
  /** Sets of ids, so that coming back to a prompt a thousand times ties it once. */
  readonly #idsBySignal = new WeakMap<AbortSignal, Set<string>>();

  constructor(engine: Engine, closing: AbortSignal) {
    this.#engine = engine;
    this.#closing = closing;
  }

  tie(id: string, signals: readonly AbortSignal[]): void {
    if (anyAborted(signals)) this.#withdrawUnattended(id);
    else for (const signal of signals) this.#idsOf(signal).add(id);
  }

  untie(id: string, signals: readonly AbortSignal[]): void {
    for (const signal of signals) this.#idsBySignal.get(signal)?.delete(id);
  }

  /** Returns the prompt afterwards. The chart ignores a withdrawal that comes too late. */
  async withdraw(id: string): Promise<StoredPrompt> {
    return (await this.#engine.send({ kind: promptKind, id }, { type: 'cancel', reason: WITHDRAWN })).actor;
  }

  #withdrawUnattended(id: string): void {
    void untilCommitted({ engine: this.#engine, closing: this.#closing }, () => this.withdraw(id));
  }

  #idsOf(signal: AbortSignal): Set<string> {
    const known = this.#idsBySignal.get(signal);
    if (known) return known;
    const ids = new Set<string>();
    this.#idsBySignal.set(signal, ids);
    // `close()` aborts running calls, and the prompts that those had opened stay for the next start.
    onAbort(
      [signal],
      (reason) => hasCode(reason, 'closed') || ids.forEach((id) => this.#withdrawUnattended(id)),
    );
    return ids;
  }
}
