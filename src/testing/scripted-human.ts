import * as z from 'zod';
import { durationArgument, parseArgument } from '../base/arguments.js';
import type { Clock } from '../base/clock.js';
import { durationMs, type Duration } from '../base/duration.js';
import type { JournalEvent } from '../runtime/engine/events.js';
import type { Handraise } from '../runtime/handraise.js';
import type { AnswerOptions, ApproveOptions, DenyOptions } from '../runtime/prompts/answers.js';
import type { Prompt } from '../runtime/prompts/prompt-view.js';
import type { PromptReceipt } from '../runtime/prompts/prompts.js';

export type ScriptedAnswer = {
  /** Counted from when the human sees the prompt. By default, at once. */
  after?: Duration;
} & (
  | ({ type: 'approve' } & ApproveOptions)
  | ({ type: 'deny' } & DenyOptions)
  | ({ type: 'reply'; text: string } & AnswerOptions)
);

/** What the human does about a prompt: one answer, several, or with `undefined` none, ever. */
export type HumanScript = (
  prompt: Prompt,
  /** How many prompts came before it. */
  index: number,
) => ScriptedAnswer | readonly ScriptedAnswer[] | undefined;

export interface ScriptedHuman {
  /** The prompts that they have seen, oldest first. */
  readonly asked: readonly Prompt[];
  /** What became of each answer that they have given, with its prompt's id. */
  readonly receipts: readonly (PromptReceipt & { id: string })[];
}

const answerList = z.array(
  z.looseObject({ type: z.enum(['approve', 'deny', 'reply']), after: durationArgument.optional() }),
);

/** Sees each prompt as it opens, and answers through the public API. */
export class Human implements ScriptedHuman {
  readonly asked: Prompt[] = [];
  readonly receipts: (PromptReceipt & { id: string })[] = [];
  readonly #script: HumanScript;
  readonly #clock: Clock;
  readonly #onFault: (error: unknown) => void;
  #hr: Handraise | undefined;
  #lastSeen = 0;
  /** One thing at a time, so that the records are in order. */
  #work = Promise.resolve();
  #stopWatching = () => {};
  /** Makes the call that is under way again, since a runtime that has crashed will never answer it. */
  #callAgain = () => {};

  constructor(script: HumanScript, clock: Clock, onFault: (error: unknown) => void) {
    this.#script = script;
    this.#clock = clock;
    this.#onFault = onFault;
  }

  /** Resumes from the last event seen, so that a late answer outlasts the runtime that asked for it. */
  watch(hr: Handraise): void {
    this.#stopWatching();
    this.#hr = hr;
    this.#callAgain();
    const watching = hr.events({ kind: 'prompt', after: this.#lastSeen }).subscribe({
      next: (event) => this.#onEvent(event),
      error: this.#onFault,
    });
    this.#stopWatching = () => watching.unsubscribe();
  }

  /** Stops watching, and finishes the answers that are under way. */
  async stop(): Promise<void> {
    this.#stopWatching();
    await this.#work;
    this.#hr = undefined;
  }

  /** Resolves when they have done all that they have begun. */
  idle(): Promise<void> {
    return this.#work;
  }

  #onEvent({ seq, id, from, to }: JournalEvent): void {
    this.#lastSeen = seq;
    if (to === 'pending' && from !== 'pending') this.#enqueue(() => this.#runScript(id));
  }

  async #runScript(id: string): Promise<void> {
    const prompt = await this.#call((hr) => hr.prompts.get(id));
    if (!prompt) return;
    const answers = [this.#script(prompt, this.asked.push(prompt) - 1) ?? []].flat();
    parseArgument(answerList, answers, "the script's answers");
    for (const { after = 0, ...answer } of answers) {
      const delayMs = durationMs(after, 'after');
      if (delayMs === 0) await this.#answer(id, answer);
      else this.#clock.after(delayMs, () => this.#enqueue(() => this.#answer(id, answer)));
    }
  }

  async #answer(id: string, answer: ScriptedAnswer): Promise<void> {
    const receipt = await this.#call((hr) => deliver(hr, id, answer));
    if (receipt) this.receipts.push({ id, ...receipt });
  }

  #call<T>(call: (hr: Handraise) => Promise<T>): Promise<T | undefined> {
    return new Promise<T | undefined>((resolve, reject) => {
      this.#callAgain = () => (this.#hr ? void call(this.#hr).then(resolve, reject) : resolve(undefined));
      this.#callAgain();
    }).finally(() => (this.#callAgain = () => {}));
  }

  #enqueue(task: () => Promise<void>): void {
    this.#work = this.#work.then(task).catch(this.#onFault);
  }
}

function deliver({ prompts }: Handraise, id: string, answer: ScriptedAnswer): Promise<PromptReceipt> {
  if (answer.type !== 'reply') {
    const { type, ...options } = answer;
    return prompts[type](id, options);
  }
  const { type, text, ...options } = answer;
  return prompts[type](id, text, options);
}
