// One agent, in a process of its own. It knows nothing of the others.
import { setTimeout as pause } from 'node:timers/promises';
import { Human } from '../agent-loop/human.js';
import { say } from '../agent-loop/terminal.js';
import { script } from './script.js';
import { conch, home, hr } from './stage.js';

const WORD_MS = 80;

const name = process.argv[2] ?? '';
const session = hr.session(name);

for (const { text, question } of script[name] ?? []) {
  const outcome = await conch.withTurn(
    session,
    async ({ signal }) => {
      await speak(text, signal);
      if (question) await speak((await ask(question.title)) ? question.ifYes : question.ifNo, signal);
    },
    { wait: '1h' },
  );
  if (outcome.status !== 'finished') say(`${name} gave up waiting. ${outcome.reason}`);
}
await hr.close();

/** Word by word, so that two agents who spoke at once would garble each other. */
async function speak(text: string, turnLost: AbortSignal): Promise<void> {
  process.stdout.write(`${name}:`.padEnd(8));
  for (const word of text.split(' ')) {
    if (turnLost.aborted) break;
    process.stdout.write(` ${word}`);
    await pause(WORD_MS);
  }
  process.stdout.write('\n');
}

/** With `conch`, nobody else gets the floor until this is answered, even if this process dies. */
async function ask(title: string): Promise<boolean> {
  const decided = new AbortController();
  const { status } = await session.ask({
    title,
    conch,
    async onOpen(prompt) {
      say(`${`${name}:`.padEnd(8)} ${title}`);
      for (const { session, pid } of (await conch.status()).queue) {
        say(`  ${session} (pid ${pid}) has a hand up, and waits until you answer.`);
      }
      await new Human(hr, home).askToApprove(prompt, decided.signal);
    },
  });
  decided.abort();
  return status === 'approved';
}
