import { setTimeout as pause } from 'node:timers/promises';
import { median } from '../report.js';
import { now, serveParent, startChild } from './child.js';

const WARM_UP_ROUNDS = 50;
const MEASURED_ROUNDS = 100;
/** Long enough for the asker to have begun its wait and gone quiet. */
const SETTLE_MS = 20;

interface Sides {
  /** Its function asks, and gives the id to answer and the time, by `now`, at which it then resumes. */
  asker: () => Promise<(n: number) => Promise<{ id: string; resumedAt: Promise<number> }>>;
  answerer: () => Promise<(id: string) => Promise<unknown>>;
}

/** Answers in this process what a second copy of the program asks, and prints the median delay. */
export async function relay({ asker, answerer }: Sides): Promise<void> {
  if (process.send) {
    const ask = await asker();
    return serveParent(async (n: number) => {
      const { id, resumedAt } = await ask(n);
      process.send?.(id);
      return resumedAt;
    });
  }

  const [program = '', ...args] = process.argv.slice(1);
  const child = await startChild(program, args);
  const answer = await answerer();
  const delays: number[] = [];
  while (delays.length < WARM_UP_ROUNDS + MEASURED_ROUNDS) {
    child.send(delays.length);
    const id = await child.reply<string>();
    await pause(SETTLE_MS);
    const answeredAt = now();
    const [resumedAt] = await Promise.all([child.reply<number>(), answer(id)]);
    delays.push(resumedAt - answeredAt);
  }
  child.stop();
  console.log(JSON.stringify({ medianMs: median(delays.slice(WARM_UP_ROUNDS)) }));
  process.exit();
}
