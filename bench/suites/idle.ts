import { printTable, rounded } from '../report.js';
import { inTurns, sideBySide, trialIn, withFolder } from '../trial.js';

const ACTORS = 100_000;

export const idle = (): Promise<void> => withFolder((full) => withFolder((empty) => compare(full, empty)));

async function compare(full: string, empty: string): Promise<void> {
  await trialIn(full, 'workloads/idle.js', ACTORS);
  await trialIn(empty, 'workloads/idle.js', 0);
  const [many = [], none = []] = await inTurns(
    [full, empty].map((folder) => () => trialIn(folder, 'workloads/idle.js')),
  );
  const row = sideBySide(many, none);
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
