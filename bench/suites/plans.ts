import { printTable, spread } from '../report.js';
import { withServer } from '../server.js';
import { figure, inTurns, ratio, trial, type Figures } from '../trial.js';

const [SMALL, LARGE] = [500, 5000];
const SHAPES = { before: 'The ten before it', same: 'The same ten' };

export async function plans(): Promise<void> {
  await onStore('SQLite', (...plan) => trial('workloads/plan.js', ...plan));
  await withServer((withDatabase) =>
    onStore('PostgreSQL', (...plan) => withDatabase((url) => trial('workloads/plan.js', ...plan, url))),
  );
}

async function onStore(
  store: string,
  load: (tasks: number, shape: string) => Promise<Figures>,
): Promise<void> {
  const rows: string[][] = [];
  for (const [shape, parents] of Object.entries(SHAPES)) {
    const [small = [], large = []] = await inTurns([() => load(SMALL, shape), () => load(LARGE, shape)]);
    const eachTask = (runs: Figures[], tasks: number) => runs.map((run) => figure(run, 'loadMs') / tasks);
    const of = (name: string) => spread(large.map((run) => figure(run, name)));
    rows.push([
      parents,
      of('loadMs'),
      ratio(eachTask(large, LARGE), eachTask(small, SMALL)),
      ...['peakMb', 'finishMs', 'listMs', 'linkMs'].map(of),
    ]);
  }
  printTable(
    `A YAML plan of 5,000 tasks with ten parents each, on ${store}`,
    [
      'Parents',
      'Load, ms',
      'For each task, to a plan of 500',
      'Peak memory, MB',
      'Finish the first task, ms',
      'List, ms',
      'Link after the last, ms',
    ],
    rows,
  );
}
