import { besidePeers, RELEASE_COLUMNS } from '../release.js';
import { printTable, rounded } from '../report.js';
import { rate } from '../trial.js';

export async function approvals(): Promise<void> {
  const rows: string[][] = [];
  for (const verb of ['ask', 'guard']) {
    for (const atOnce of [1, 100]) {
      const runs = await besidePeers(
        (one) => rate(one, atOnce, verb),
        'workloads/approvals',
        'peers/langgraph',
      );
      rows.push([`\`${verb}\``, String(atOnce), ...runs]);
    }
  }
  printTable(
    'Ask, answer and resume, per second',
    ['Round', 'At once', 'handraise', 'LangGraph', 'Ratio', ...RELEASE_COLUMNS],
    rows,
  );
  console.log(
    `\nThe disk's floor is ${rounded(await rate('workloads/disk-floor'))} bare synced SQLite commits per second.`,
  );
}
