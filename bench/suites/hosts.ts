import { withDelay } from '../delayed-link.js';
import { RELEASE_COLUMNS, workloadAt } from '../release.js';
import { printTable, spread } from '../report.js';
import { withServer } from '../server.js';
import { inTurns, rate, ratio } from '../trial.js';

const HOSTS = [1, 4];
const ROUND_TRIP_MS = 5;

export const hosts = (): Promise<void> =>
  withServer(async (withDatabase) => {
    const total = (workload: string) => (count: number) => () =>
      withDatabase((near) =>
        withDelay(near, ROUND_TRIP_MS, (url) =>
          rate(workload, 1, ...Array.from({ length: count }, () => url)),
        ),
      );
    const workloads = ['workloads/writers', await workloadAt('workloads/writers')];
    const totals = await inTurns(workloads.flatMap((workload) => HOSTS.map(total(workload))));
    const rows = HOSTS.map((count, index) => {
      const [runs = [], released = []] = [totals[index], totals[HOSTS.length + index]];
      return [
        String(count),
        spread(runs),
        ratio(runs, totals[0] ?? []),
        spread(released),
        ratio(runs, released),
      ];
    });
    printTable(
      `Ask, answer and resume, per second, in one namespace that is ${ROUND_TRIP_MS} ms from each host`,
      ['Hosts', 'Total', 'To one', ...RELEASE_COLUMNS],
      rows,
    );
  });
