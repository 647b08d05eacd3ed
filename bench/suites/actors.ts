import { printTable, spread } from '../report.js';
import { withServer } from '../server.js';
import { inTurns, rate, ratio } from '../trial.js';

type Trial = (atOnce: number) => Promise<number>;

export async function actors(): Promise<void> {
  await beside('SQLite', (atOnce) => rate('workloads/steps', atOnce), {
    LangGraph: (atOnce) => rate('peers/langgraph-steps', atOnce),
    Restate: (atOnce) => rate('peers/restate-steps', atOnce),
  });
  await withServer((withDatabase) =>
    beside('PostgreSQL', (atOnce) => withDatabase((url) => rate('workloads/steps', atOnce, url)), {
      DBOS: (atOnce) => withDatabase((url) => rate('peers/dbos-steps', atOnce, url)),
    }),
  );
}

async function beside(store: string, handraise: Trial, peers: Record<string, Trial>): Promise<void> {
  const rows: string[][] = [];
  for (const atOnce of [1, 100]) {
    const trials = [handraise, ...Object.values(peers)].map((trial) => () => trial(atOnce));
    const [ours = [], ...theirs] = await inTurns(trials);
    rows.push([
      String(atOnce),
      spread(ours),
      ...theirs.flatMap((rates) => [spread(rates), ratio(ours, rates)]),
    ]);
  }
  printTable(
    `Runs of three durable steps, per second, with handraise on ${store}`,
    ['At once', 'handraise', ...Object.keys(peers).flatMap((peer) => [peer, `To ${peer}`])],
    rows,
  );
}
