// An agent's tools give up on a call within minutes, and a human may take hours. So a question that is still open
// tells the model to end its turn, and its answer comes as the next message.
import { Handraise } from '../../internal.js';
import type { Prompt } from '../../index.js';
import { fieldsIn } from './fields.js';

export class Answers {
  readonly #hr: Handraise;
  readonly #session: string;
  readonly #since: string;
  readonly #told = new Set<string>();

  /** For the prompts that the session has raised `since` the attempt began. */
  constructor(hr: Handraise, session: string, since: string) {
    this.#hr = hr;
    this.#session = session;
    this.#since = since;
  }

  /** Waits for what the agent has asked through its tools. Gives the answers that no earlier message has had. */
  async next(onWait: (prompt: Prompt) => void): Promise<string[]> {
    const isNew = ({ id, meta }: Prompt) => fieldsIn(meta).mcpSession !== undefined && !this.#told.has(id);
    const asker = Handraise.remoteSideOf(this.#hr).session(this.#session);
    for (const prompt of (await this.#prompts()).filter(isNew)) {
      if (prompt.state !== 'pending' && prompt.state !== 'queued') continue;
      onWait(prompt);
      await asker.wait(prompt.id, {});
    }
    const decided = (await this.#prompts()).filter(isNew);
    for (const { id } of decided) this.#told.add(id);
    return decided.flatMap((prompt) => answerTo(prompt) ?? []);
  }

  /** Then the task is about to block, and only a human's word can take it further. */
  async hasExpired(): Promise<boolean> {
    return (await this.#prompts()).some(({ state }) => state === 'expired');
  }

  async #prompts(): Promise<Prompt[]> {
    const all = await this.#hr.prompts.list({ session: this.#session });
    return all.filter(({ raisedAt }) => raisedAt >= this.#since);
  }
}

function answerTo({ title, state, answer, reason, input, requestedInput }: Prompt): string | undefined {
  const asked = JSON.stringify(title);
  if (state === 'answered') return `To ${asked}, the human answers: ${answer}`;
  if (state === 'denied') return `The human says no to ${asked}.${reason ? ` Reason: ${reason}` : ''}`;
  if (state !== 'approved') return undefined;
  const edit =
    requestedInput === undefined ? '' : ` They have changed its input to: ${JSON.stringify(input)}`;
  return `The human approves ${asked}.${edit}`;
}
