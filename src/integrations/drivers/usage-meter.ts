import { sumOf } from './fields.js';

/** Input includes what was cached, and output includes reasoning. A field that is absent is unknown. */
export interface Used {
  inputTokens?: number | undefined;
  outputTokens?: number | undefined;
  costUsd?: number | undefined;
}

const whole = (tokens: number | undefined) => tokens && Math.round(tokens);

const plus = (one: Used, other: Used): Used => ({
  inputTokens: whole(sumOf(one.inputTokens, other.inputTokens)),
  outputTokens: whole(sumOf(one.outputTokens, other.outputTokens)),
  costUsd: sumOf(one.costUsd, other.costUsd),
});

/** What one attempt has used. It counts request by request, so that an attempt that is killed still has a figure. */
export class UsageMeter {
  readonly #onChange: () => void;
  #settled: Used = {};
  #running: Used = {};
  #conversationCostUsd: number;

  /** `earlierCostUsd` is what the conversation had cost before this attempt. */
  constructor(earlierCostUsd: number, onChange: () => void) {
    this.#conversationCostUsd = earlierCostUsd;
    this.#onChange = onChange;
  }

  get total(): Used {
    return plus(this.#settled, this.#running);
  }

  add(request: Used): void {
    this.#running = plus(this.#running, request);
    this.#onChange();
  }

  /** The agent's own figures for the turn that has ended, which replace those that were added during it. */
  settle({ inputTokens, outputTokens, costUsd }: Used): void {
    const running = this.#running;
    this.#running = {};
    this.#settled = plus(this.#settled, {
      inputTokens: inputTokens ?? running.inputTokens,
      outputTokens: outputTokens ?? running.outputTokens,
      costUsd: costUsd ?? running.costUsd,
    });
    this.#onChange();
  }

  /** For an agent that tells the cost of the whole conversation. A lower figure means that it has begun to count anew. */
  setConversationCost(costUsd: number): void {
    const before = this.#conversationCostUsd;
    this.#conversationCostUsd = costUsd;
    this.add({ costUsd: costUsd >= before ? costUsd - before : costUsd });
  }

  /** The conversation is a new one, after all. */
  forgetEarlierCost(): void {
    this.#conversationCostUsd = 0;
  }
}
