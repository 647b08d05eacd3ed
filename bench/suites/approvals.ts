import { printTable, spread } from '../report.js';
import { figure, trial } from '../trial.js';

const REPEATS = 5;

const rate = async (...args: Parameters<typeof trial>) => figure(await trial(...args), 'perSecond');

export async function approvals(): Promise<void> {
  const rows: string[][] = [];
  for (const atOnce of [1, 100]) {
    const runs = [];
    // The systems take turns, so that a slow minute on the machine falls on all of them.
    for (let repeat = 0; repeat < REPEATS; repeat++) {
      runs.push({
        peer: await rate('peers/langgraph', atOnce),
        ask: await rate('workloads/approvals', atOnce, 'ask'),
        guard: await rate('workloads/approvals', atOnce, 'guard'),
      });
    }
    rows.push([String(atOnce), 'LangGraph, SQLite saver', spread(runs.map(({ peer }) => peer))]);
    for (const verb of ['ask', 'guard'] as const) {
      const ratios = runs.map((run) => run[verb] / run.peer);
      rows.push([
        String(atOnce),
        `handraise \`${verb}\``,
        spread(runs.map((run) => run[verb])),
        spread(ratios, '×'),
      ]);
    }
  }
  rows.push([
    '1',
    'A bare synced SQLite commit',
    spread([await rate('workloads/disk-floor'), await rate('workloads/disk-floor')]),
  ]);
  printTable('Ask, answer and resume', ['At once', 'System', 'Per second', 'To LangGraph'], rows);
}
