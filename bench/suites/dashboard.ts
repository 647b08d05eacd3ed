import { findChromium, NO_BROWSER } from '../../scripts/browser.js';
import { printTable, rounded } from '../report.js';
import { withServer } from '../server.js';
import { figure, trial, type Figures } from '../trial.js';

const SIZES = [10_000, 1000, 100_000];

const ROWS = {
  arrival: 'From raising a prompt to its row on the page',
  inbox: 'From opening the link to the inbox and its first item',
  board: 'From there to the board',
  history: 'From there to the history',
  common: 'A search that fills its page',
  oldest: 'A search that only the oldest prompt matches',
  nothing: 'A search that nothing matches',
  nobody: 'A person, tool and session that nothing matches',
  oldestTask: 'A search of the boards that only the oldest task matches',
  link: 'The link of the oldest prompt',
  whileSearching: 'Another request, during searches',
  firstHistory: 'The history, on a store that has never been searched',
  indexing: 'From there until all of it can be searched',
  whileIndexing: 'Another request, meanwhile',
};

export async function dashboard(): Promise<void> {
  if (!findChromium()) return console.log(`\nSkipping the dashboard. ${NO_BROWSER}`);
  print('SQLite', await trial('workloads/dashboard', ...SIZES));
  await withServer(async (withDatabase) =>
    print('PostgreSQL', await withDatabase((url) => trial('workloads/dashboard', ...SIZES, url))),
  );
}

function print(store: string, figures: Figures): void {
  printTable(
    `The dashboard on ${store}, with 10,000 tasks, 1,000 pending prompts and 100,000 past ones`,
    ['What', 'Median', 'Longest'],
    Object.entries(ROWS).map(([name, what]) => [
      what,
      ...[name, `longest ${name}`].map((each) => `${rounded(figure(figures, each))} ms`),
    ]),
  );
}
