import { relative } from 'node:path';
import type { Handraise, Prompt, PromptReceipt } from 'handraise';
import { concatMap, filter, firstValueFrom } from 'rxjs';
import { commandLine, readAnswer, say } from './terminal.js';

/** Puts prompts to whoever is at this terminal. It is one answerer among many, and the first answer wins. */
export class Human {
  readonly #hr: Handraise;
  readonly #home: string;

  constructor(hr: Handraise, home: string) {
    this.#hr = hr;
    const fromHere = relative('.', home) || '.';
    this.#home = fromHere.startsWith('..') ? home : fromHere;
  }

  /** The question goes away when `signal` aborts. */
  async askToApprove({ id, replayed }: Prompt & { replayed: boolean }, signal: AbortSignal): Promise<void> {
    say(`  Prompt ${id} ${replayed ? 'is still waiting for' : 'needs'} your answer. From another terminal:`);
    this.#offer('approve', id);
    this.#offer('deny', id, '--reason', 'I still need that');

    const answer = await readAnswer(
      '  Or here. Allow it? [y, n, or n and a reason] ',
      /^(?:(y|yes)|no?\b[\s,:]*(.*))$/i,
      signal,
    );
    if (!answer) return;
    const [, yes, reason] = answer;
    report(await (yes ? this.#hr.prompts.approve(id) : this.#hr.prompts.deny(id, { reason })));
  }

  /** Returns once someone, here or elsewhere, has said what became of the call. */
  async askToSettle(id: string): Promise<void> {
    say('  The agent was killed during this command, which may or may not have taken effect.');
    say('  Look in the repository, and say which. From another terminal:');
    this.#offer('settle', id, '--as', 'done');
    this.#offer('settle', id, '--as', 'retry');

    const over = new AbortController();
    const settled = this.#untilSettled(id).finally(() => over.abort());
    const answer = await readAnswer(
      '  Or here. Is it done, or should it run again? [done, retry] ',
      /^(?:(done)|retry)$/i,
      over.signal,
    );
    if (answer) report(await this.#hr.prompts.settle(id, { as: answer[1] ? 'done' : 'retry' }));
    await settled;
  }

  /** Reads the journal from its beginning, so that a settlement cannot slip by before the listening starts. */
  #untilSettled(id: string): Promise<unknown> {
    return firstValueFrom(
      this.#hr.events({ id, after: 0 }).pipe(
        concatMap(() => this.#hr.prompts.get(id)),
        filter((prompt) => prompt?.state !== 'unknown'),
      ),
    );
  }

  #offer(...args: string[]): void {
    say(`    ${commandLine(['npx', 'handraise', ...args, '--home', this.#home])}`);
  }
}

function report({ status, reason = '' }: PromptReceipt): void {
  if (status !== 'recorded') say(`  Your answer changed nothing (${status}). ${reason}`);
}
