import { printTable, rounded } from '../report.js';
import { figure, trial } from '../trial.js';

const CHECKPOINTS = [10_000, 40_000, 70_000, 100_000];

export async function memory(): Promise<void> {
  const figures = await trial('workloads/memory', ...CHECKPOINTS);
  const megabytes = (name: string) => `${rounded(figure(figures, name))} MB`;
  const rows = CHECKPOINTS.map((rounds) => [
    rounded(rounds),
    megabytes(`heap ${rounds}`),
    megabytes(`resident ${rounds}`),
  ]);
  printTable('Memory, after a collection', ['Rounds', 'Heap', 'Resident'], rows);
}
