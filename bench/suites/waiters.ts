import { printTable, spread } from '../report.js';
import { figure, inTurns, ratio, trial } from '../trial.js';

export async function waiters(): Promise<void> {
  const rows: string[][] = [];
  for (const waitingAs of ['callers', 'tickets']) {
    const [few = [], many = []] = await inTurns(
      [100, 1000].map((parties) => () => trial('workloads/waiters', waitingAs, parties)),
    );
    for (const [measure, name] of Object.entries({ ms: 'time', cpuMs: 'CPU' })) {
      const [atFew = [], atMany = []] = [few, many].map((runs) => runs.map((run) => figure(run, measure)));
      rows.push([`${waitingAs}, ${name}`, spread(atFew, ' ms'), spread(atMany, ' ms'), ratio(atMany, atFew)]);
    }
  }
  printTable(
    'One turn of a conch, from joining the line to the release, while the line keeps its length',
    ['Waiting as', '100 on the conch', '1,000 on the conch', 'Ratio'],
    rows,
  );
}
