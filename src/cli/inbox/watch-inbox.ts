import { setTimeout as rest } from 'node:timers/promises';
import type { Handraise, Prompt } from '../../index.js';
import { coalesce } from '../../runtime/engine/coalesce.js';

/** Gives the inbox now and after every change, until `signal` aborts. */
export function watchInbox(
  hr: Handraise,
  signal: AbortSignal,
  observer: { next: (prompts: Prompt[]) => void; error: (error: unknown) => void },
): void {
  const read = coalesce(async () => {
    if (signal.aborted) return;
    const startedAt = performance.now();
    const prompts = await hr.inbox();
    if (!signal.aborted) observer.next(prompts);
    // With thousands of prompts and a busy store, reading would leave no time for the keyboard.
    await rest(performance.now() - startedAt, undefined, { ref: false });
  }, observer.error);

  // Before the first read, so that no change falls between the two.
  const events = hr.events({ kind: 'prompt' }).subscribe({
    next: ({ from, to }) => from !== to && read(),
    error: observer.error,
  });
  signal.addEventListener('abort', () => events.unsubscribe());
  read();
}
