import { printTable } from '../report.js';
import { withServer } from '../server.js';
import { rate, takeTurns } from '../trial.js';

type Trial = (atOnce: number) => Promise<number>;

export async function actors(): Promise<void> {
  await beside(
    'SQLite',
    'LangGraph',
    (atOnce) => rate('workloads/steps', atOnce),
    (atOnce) => rate('peers/langgraph-steps', atOnce),
  );
  await withServer((withDatabase) =>
    beside(
      'PostgreSQL',
      'DBOS',
      (atOnce) => withDatabase((url) => rate('workloads/steps', atOnce, url)),
      (atOnce) => withDatabase((url) => rate('peers/dbos-steps', atOnce, url)),
    ),
  );
}

async function beside(store: string, peer: string, ...trials: [ours: Trial, theirs: Trial]): Promise<void> {
  const rows: string[][] = [];
  for (const atOnce of [1, 100])
    rows.push([String(atOnce), ...(await takeTurns(...trials.map((trial) => () => trial(atOnce))))]);
  printTable(
    `Runs of three durable steps on ${store}, per second`,
    ['At once', 'handraise', peer, 'Ratio'],
    rows,
  );
}
