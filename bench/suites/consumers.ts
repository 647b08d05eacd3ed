import { printTable, spread } from '../report.js';
import { each, inTurns, ratio, trial } from '../trial.js';

export async function consumers(): Promise<void> {
  const [followed = [], alone = []] = await inTurns(
    ['consumer', 'alone'].map((role) => () => trial('workloads/consumer', role)),
  );
  printTable(
    'A consumer of every event of a writer in another process',
    ['What', 'Figure'],
    [
      ["The writer's events a second", spread(each(followed, 'written'))],
      ['To a writer with no consumer', ratio(each(followed, 'written'), each(alone, 'written'))],
      ['Longest time from an event to its handler', spread(each(followed, 'longestLagMs'), ' ms')],
      ["From the writer's end to the consumer's", spread(each(followed, 'afterWriterMs'), ' ms')],
      ...[1, 2, 3, 4].map((quarter) => [
        `Heap after ${quarter * 20},000 events`,
        spread(each(followed, `heap ${quarter}`), ' MB'),
      ]),
    ],
  );
}
