import { besidePeers, RELEASE_COLUMNS } from '../release.js';
import { printTable, rounded } from '../report.js';
import { figure, rate, trial } from '../trial.js';

export async function board(): Promise<void> {
  const rows: string[][] = [];
  for (const atOnce of [1, 100]) {
    rows.push([
      String(atOnce),
      ...(await besidePeers((one) => rate(one, atOnce), 'workloads/tasks', 'peers/plainjob')),
    ]);
  }
  printTable(
    'Add, claim and complete, per second',
    ['At once', 'handraise', 'plainjob, synced', 'Ratio', ...RELEASE_COLUMNS],
    rows,
  );

  const claims = await trial('workloads/claims', 1000, 100_000);
  const [small, large] = [figure(claims, '1000'), figure(claims, '100000')];
  const dispatcher = await trial('workloads/dispatcher');
  const of = (name: string) => rounded(figure(dispatcher, name));
  printTable(
    'The board and its dispatcher',
    ['What', 'Figure'],
    [
      [
        'A claim among 100,000 tasks, to one among 1,000',
        `${rounded(large / small)}× (${rounded(large)} ms to ${rounded(small)} ms)`,
      ],
      [
        "From a parent's last act to its child's first",
        `${of('medianGap')} ms (longest ${of('longestGap')})`,
      ],
      ['An idle dispatcher', `${of('cpuPercent')}% of a core`],
    ],
  );
}
