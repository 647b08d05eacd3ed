import { printTable, rounded, spread } from '../report.js';
import { withServer } from '../server.js';
import { each, inTurns, ratio, trial, type Figures } from '../trial.js';

const JOURNAL_ROWS = 1_000_000;

export async function stats(): Promise<void> {
  await onStore('SQLite', trial);
  await withServer((withDatabase) =>
    onStore('PostgreSQL', (workload, size = 0) => withDatabase((url) => trial(workload, size, url))),
  );
}

async function onStore(name: string, run: typeof trial): Promise<void> {
  const [reads = [], alone = [], together = []] = await inTurns([
    () => run('workloads/stats', JOURNAL_ROWS),
    () => run('workloads/counting', 1),
    () => run('workloads/counting', 100),
  ]);
  const pair = (runs: Figures[], one: string, other: string) => [
    spread(each(runs, one), ' ms'),
    spread(each(runs, other), ' ms'),
    ratio(each(runs, one), each(runs, other)),
  ];
  printTable(
    `hr.stats() on ${name}, where the larger store has ${rounded(each(reads, 'actors')[0] ?? NaN)} prompts`,
    [`${rounded(JOURNAL_ROWS)} journal rows`, '1,000 journal rows', 'Ratio'],
    [pair(reads, 'largeMs', 'smallMs')],
  );
  printTable(
    `What the counts add to a round of ask, answer and resume on ${name}`,
    ['At once', 'With the counts', 'Without', 'Ratio'],
    [
      ['1', ...pair(alone, 'withMs', 'withoutMs')],
      ['100', ...pair(together, 'withMs', 'withoutMs')],
    ],
  );
}
