import { printTable, rounded } from '../report.js';
import { figure, trial, type Figures } from '../trial.js';

const handovers = (...contender: (string | number)[]) => trial('workloads/handovers', ...contender);

export async function conch(): Promise<void> {
  const ours = await handovers('workloads/conch-contender');
  const systems: [string, Figures][] = [
    ['handraise conch', ours],
    // Its waiters trade speed for CPU, so it runs at its fastest, and at the pace of the conch's own probe.
    ['proper-lockfile, retry every 1 ms', await handovers('peers/proper-lockfile', 1)],
    ['proper-lockfile, retry every 50 ms', await handovers('peers/proper-lockfile', 50)],
  ];
  const rows = systems.map(([name, figures]) => [
    name,
    times(figures, 'kill'),
    `${rounded(figure(figures, 'kill median') / figure(ours, 'kill median'))}×`,
    times(figures, 'release'),
    `${rounded(figure(figures, 'cpuPercent'))}% of a core`,
  ]);
  printTable(
    'Until a waiter in another process has the turn',
    ['System', 'After `kill -9`', 'To the conch', 'After a release', 'Ten waiting processes'],
    rows,
  );
}

function times(figures: Figures, name: string): string {
  const ms = (which: string) => rounded(figure(figures, `${name} ${which}`));
  return `${ms('median')} ms (${ms('lowest')} to ${ms('highest')})`;
}
