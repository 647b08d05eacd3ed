import { relative } from 'node:path';
import type { Handraise, Prompt, PromptReceipt } from 'handraise';
import {
  concatMap,
  distinctUntilChanged,
  EMPTY,
  Observable,
  startWith,
  switchMap,
  type Subscription,
} from 'rxjs';
import { commandLine, readAnswer, say } from '../agent-loop/terminal.js';
import { home, ledger } from './shop.js';

interface Offer {
  text: string;
  /** By the word that the human types. */
  answers: Record<string, { command: string[]; give(): Promise<PromptReceipt> }>;
}

/** Puts a session's prompts to whoever is at this terminal. The agent knows nothing of it: any answerer will do. */
export async function answerHere(hr: Handraise, session: string): Promise<Subscription> {
  return hr
    .events({ kind: 'prompt', session, after: await hr.lastSeq() })
    .pipe(
      startWith(undefined),
      concatMap(async () => (await hr.prompts.list({ session, state: ['pending', 'unknown'] }))[0]),
      distinctUntilChanged((one, next) => one?.id === next?.id && one?.state === next?.state),
      // An answer from elsewhere takes the question off this terminal.
      switchMap((prompt) => (prompt ? asking(offerFor(hr, prompt)) : EMPTY)),
    )
    .subscribe();
}

function offerFor({ prompts }: Handraise, { id, title, state, choices }: Prompt): Offer {
  if (state === 'unknown') {
    const settle = (as: 'done' | 'retry') => ({
      command: ['settle', id, '--as', as],
      give: () => prompts.settle(id, { as }),
    });
    return {
      text: `The agent was killed during "${title}". It is done if ${short(ledger)} has a line for ${id}.`,
      answers: { done: settle('done'), retry: settle('retry') },
    };
  }
  if (choices) {
    const reply = (choice: string) => ({
      command: ['reply', id, choice],
      give: () => prompts.reply(id, choice),
    });
    return { text: title, answers: Object.fromEntries(choices.map((choice) => [choice, reply(choice)])) };
  }
  return {
    text: `${title}?`,
    answers: {
      y: { command: ['approve', id], give: () => prompts.approve(id) },
      n: { command: ['deny', id], give: () => prompts.deny(id) },
    },
  };
}

function asking(offer: Offer): Observable<never> {
  return new Observable((subscriber) => {
    const over = new AbortController();
    ask(offer, over.signal).catch((error: unknown) => subscriber.error(error));
    return () => over.abort();
  });
}

async function ask({ text, answers }: Offer, signal: AbortSignal): Promise<void> {
  say(`\n  ${text} From another terminal:`);
  for (const { command } of Object.values(answers))
    say(`    ${commandLine(['npx', 'handraise', ...command, '--home', short(home)])}`);
  for (;;) {
    const typed = await readAnswer(`  Or here. [${Object.keys(answers).join(', ')}] `, /.+/, signal);
    if (!typed) return;
    const [, answer] =
      Object.entries(answers).find(([word]) => word.toLowerCase() === typed[0].toLowerCase()) ?? [];
    if (!answer) continue;
    await answer.give();
    return;
  }
}

function short(path: string): string {
  const fromHere = relative('.', path) || '.';
  return fromHere.startsWith('..') ? path : fromHere;
}
