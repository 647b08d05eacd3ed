import { printTable, rounded, spread } from '../report.js';
import { figure, inTurns, ratio, trialIn, withFolder, type Figures } from '../trial.js';

const ACTORS = 100_000;

const each = (runs: Figures[], name: string) => runs.map((figures) => figure(figures, name));

export const idle = (): Promise<void> => withFolder((full) => withFolder((empty) => compare(full, empty)));

async function compare(full: string, empty: string): Promise<void> {
  await trialIn(full, 'workloads/idle.js', ACTORS);
  await trialIn(empty, 'workloads/idle.js', 0);
  const [many = [], none = []] = await inTurns(
    [full, empty].map((folder) => () => trialIn(folder, 'workloads/idle.js')),
  );
  const row = (what: string, name: string, unit: string) => {
    const [withMany, withNone] = [each(many, name), each(none, name)];
    return [what, spread(withMany, unit), spread(withNone, unit), ratio(withMany, withNone)];
  };
  printTable(
    'A process that has the machine, while its actors wait on invoked prompts',
    ['What', `${rounded(ACTORS)} actors`, 'None', 'Ratio'],
    [
      row('CPU to start', 'startCpuMs', ' ms'),
      row('CPU when idle', 'cpuPercent', '% of a core'),
      row('Heap, after a collection', 'heapMb', ' MB'),
      row('Resident memory, at its peak', 'residentMb', ' MB'),
    ],
  );
}
