import { printTable, rounded } from '../report.js';
import { rate, takeTurns } from '../trial.js';

export async function approvals(): Promise<void> {
  const rows: string[][] = [];
  for (const verb of ['ask', 'guard']) {
    for (const atOnce of [1, 100]) {
      const runs = await takeTurns(
        () => rate('workloads/approvals', atOnce, verb),
        () => rate('peers/langgraph', atOnce, verb),
      );
      rows.push([`\`${verb}\``, String(atOnce), ...runs]);
    }
  }
  printTable(
    'Ask, answer and resume, per second',
    ['Round', 'At once', 'handraise', 'LangGraph', 'Ratio'],
    rows,
  );
  console.log(
    `\nThe disk's floor is ${rounded(await rate('workloads/disk-floor'))} bare synced SQLite commits per second.`,
  );
}
