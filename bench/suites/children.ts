import { printTable, spread } from '../report.js';
import { each, inTurns, ratio, trial } from '../trial.js';

const SHAPES = { '1,000 of one parent': [1000], '100 each of 100 parents': [100, 100] };

export async function children(): Promise<void> {
  const rows: string[][] = [];
  for (const [shape, widths] of Object.entries(SHAPES)) {
    const runs = await inTurns(
      ['stored', 'in memory'].map((runtime) => () => trial('workloads/children', runtime, ...widths)),
    );
    const [stored = [], inMemory = []] = runs.map((some) => each(some, 'ms'));
    rows.push([shape, spread(stored, ' ms'), spread(inMemory, ' ms'), ratio(stored, inMemory)]);
  }
  printTable(
    'Promises that all start at once, until the root is done',
    ['Children', 'hr.actors', 'createActor', 'Ratio'],
    rows,
  );
}
