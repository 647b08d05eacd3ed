import { withDelay } from '../delayed-link.js';
import { printTable, spread } from '../report.js';
import { withServer } from '../server.js';
import { inTurns, rate, ratio } from '../trial.js';

const HOSTS = [1, 4];
const ROUND_TRIP_MS = 5;

export const hosts = (): Promise<void> =>
  withServer(async (withDatabase) => {
    const total = (count: number) => () =>
      withDatabase((near) =>
        withDelay(near, ROUND_TRIP_MS, (url) =>
          rate('workloads/writers', 1, ...Array.from({ length: count }, () => url)),
        ),
      );
    const totals = await inTurns(HOSTS.map(total));
    printTable(
      `Ask, answer and resume, per second, in one namespace that is ${ROUND_TRIP_MS} ms from each host`,
      ['Hosts', 'Total', 'To one'],
      totals.map((runs, index) => [String(HOSTS[index]), spread(runs), ratio(runs, totals[0] ?? [])]),
    );
  });
