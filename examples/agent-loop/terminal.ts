import { stdin, stdout } from 'node:process';
import { createInterface } from 'node:readline/promises';
import { setTimeout as pause } from 'node:timers/promises';

const TYPE_AHEAD_MS = 250;
const ERASE_LINE = '\r\x1b[K';

/** Much of this text is a model's, so characters that could disguise it are replaced. */
export function say(text: string): void {
  console.log(text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, '\uFFFD'));
}

/** The words as you would type them into a shell. */
export function commandLine(words: readonly string[]): string {
  return words
    .map((word) => (/^[\w./:=@-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`))
    .join(' ');
}

/** Asks until a line fits the pattern. Gives nothing if there is no terminal, or once `signal` aborts. */
export async function readAnswer(
  question: string,
  pattern: RegExp,
  signal: AbortSignal,
): Promise<RegExpExecArray | undefined> {
  if (!stdin.isTTY || stdin.readableEnded) {
    say('  There is no terminal to ask in here, so the agent waits.');
    return undefined;
  }
  // The terminal stays in line mode: Ctrl-C works as ever, and `kill -9` leaves nothing to reset.
  const lines = createInterface({ input: stdin, output: stdout, terminal: false, signal });
  const closed = new AbortController();
  lines.once('close', () => {
    if (signal.aborted) stdout.write(ERASE_LINE);
    closed.abort();
  });
  try {
    // Lines are dropped until the question is put, so a "y" meant for the last one cannot answer this one.
    await pause(TYPE_AHEAD_MS, undefined, { signal: closed.signal });
    for (;;) {
      const answer = pattern.exec((await lines.question(question, { signal: closed.signal })).trim());
      if (answer) return answer;
    }
  } catch (error) {
    if (closed.signal.aborted) return undefined;
    throw error;
  } finally {
    lines.close();
  }
}
