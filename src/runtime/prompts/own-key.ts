// An app's own key names one effect, such as the refund of an order, however a model words the input. So the input is
// no part of such a prompt's identity, and a new prompt follows the newest only if that one ran nothing.
import { isReservedName } from '../../machines/prompt/decisions.js';
import type { PromptRequest } from '../../machines/prompt/protocol.js';
import type { StoredPrompt } from './prompt-kind.js';
import { byAndReason, stateOf } from './prompt-view.js';

export class KeyInUse extends Error {
  readonly earlier: StoredPrompt;

  constructor(earlier: StoredPrompt) {
    super(`Call ${earlier.id} has the same key and another input.`);
    this.earlier = earlier;
  }
}

/** The newest prompt of the request's identity, unless the request is to start afresh. Throws `KeyInUse`. */
export function unlessSuperseded(
  earlier: StoredPrompt | undefined,
  { origin, inputDigest }: PromptRequest,
): StoredPrompt | undefined {
  if (!earlier || origin === undefined) return earlier;
  const { request } = earlier.snapshot.context;
  const state = stateOf(earlier);
  if (request.inputDigest !== inputDigest) {
    if (state === 'denied' || state === 'expired' || state === 'cancelled') return undefined;
    throw new KeyInUse(earlier);
  }
  // Such a key lasts for ever, so only a person's no may. The call that raised the prompt still hears how it ended.
  const isNobodysNo =
    state === 'expired' || (state === 'denied' && isReservedName(byAndReason(earlier).by ?? ''));
  return isNobodysNo && request.origin !== origin ? undefined : earlier;
}
