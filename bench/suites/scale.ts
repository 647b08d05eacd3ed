import { RELEASE_COLUMNS, workloadAt } from '../release.js';
import { printTable, rounded, spread } from '../report.js';
import {
  each,
  figure,
  inTurns,
  ratio,
  sideBySide,
  trial,
  trialIn,
  withFolder,
  type Figures,
} from '../trial.js';

const PENDING_PROMPTS = 100_000;
const JOURNAL_ROWS = 1_000_000;
const VISITS = 5;

export async function scale(): Promise<void> {
  await withFolder(largeStore);
  await writers();
}

async function largeStore(folder: string): Promise<void> {
  const filled = await trialIn(folder, 'workloads/fill', PENDING_PROMPTS, JOURNAL_ROWS);
  const visitEmpty = async (home: string) => {
    await trialIn(home, 'workloads/start.js');
    return trialIn(home, 'workloads/visit.js');
  };
  const [large = [], empty = []] = await inTurns(
    [() => trialIn(folder, 'workloads/visit.js'), () => withFolder(visitEmpty)],
    VISITS,
  );
  const row = sideBySide(large, empty);
  printTable(
    `A store of ${rounded(PENDING_PROMPTS)} pending prompts and ${rounded(JOURNAL_ROWS)} journal rows, ` +
      `in a file of ${rounded(figure(filled, 'fileMb'))} MB`,
    ['What', 'That store', 'An empty one', 'Ratio'],
    [
      row('Open', 'openMs', ' ms'),
      row('Ask', 'askMs', ' ms'),
      row('Answer and resume', 'answerMs', ' ms'),
      row('Resident memory, at its peak', 'residentMb', ' MB'),
    ],
  );
}

async function writers(): Promise<void> {
  const trials = ['workloads/writers', await workloadAt('workloads/writers')].flatMap((workload) =>
    [1, 8].map((count) => () => trial(workload, 1, ...Array(count).fill('handraise.db'))),
  );
  const [one = [], eight = [], oneReleased = [], eightReleased = []] = await inTurns(trials);
  const rates = (runs: Figures[]) => each(runs, 'perSecond');
  const row = (count: string, runs: Figures[], released: Figures[]) => [
    count,
    spread(rates(runs)),
    ratio(rates(runs), rates(one)),
    `${rounded(Math.max(...each(runs, 'longestMs')))} ms`,
    spread(rates(released)),
    ratio(rates(runs), rates(released)),
  ];
  printTable(
    'Ask, answer and resume, per second, in processes that share a store',
    ['Processes', 'Total', 'To one', 'Longest round', ...RELEASE_COLUMNS],
    [row('1', one, oneReleased), row('8', eight, eightReleased)],
  );
}
