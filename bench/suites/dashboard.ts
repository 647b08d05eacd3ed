import { findChromium, NO_BROWSER } from '../../scripts/browser.js';
import { printTable, rounded } from '../report.js';
import { figure, trial } from '../trial.js';

export async function dashboard(): Promise<void> {
  if (!findChromium()) return console.log(`\nSkipping the dashboard. ${NO_BROWSER}`);
  const figures = await trial('workloads/dashboard', 10_000, 1000);
  const row = (what: string, name: string) => [
    what,
    ...[name, `longest ${name}`].map((each) => `${rounded(figure(figures, each))} ms`),
  ];
  printTable(
    'The dashboard, with 10,000 tasks and 1,000 pending prompts',
    ['What', 'Median', 'Longest'],
    [
      row('From raising a prompt to its row on the page', 'arrival'),
      row('From opening the link to the inbox and its first item', 'inbox'),
      row('From there to the board', 'board'),
    ],
  );
}
