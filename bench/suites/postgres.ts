import { besidePeers, RELEASE_COLUMNS } from '../release.js';
import { printTable, spread } from '../report.js';
import { withServer, type WithDatabase } from '../server.js';
import { inTurns, rate, ratio } from '../trial.js';

const NAMESPACES = [1, 2, 4];

export const postgres = (): Promise<void> =>
  withServer(async (withDatabase) => {
    await approvals(withDatabase);
    await tasks(withDatabase);
    await namespaces(withDatabase);
  });

async function approvals(withDatabase: WithDatabase): Promise<void> {
  const rows: string[][] = [];
  for (const atOnce of [1, 100]) {
    const measure = (workload: string) => withDatabase((url) => rate(workload, atOnce, 'ask', url));
    const runs = await besidePeers(measure, 'workloads/approvals', 'peers/dbos');
    rows.push([String(atOnce), ...runs]);
  }
  printTable(
    'Ask, answer and resume on PostgreSQL, per second',
    ['At once', 'handraise', 'DBOS', 'Ratio', ...RELEASE_COLUMNS],
    rows,
  );
}

async function tasks(withDatabase: WithDatabase): Promise<void> {
  const rows: string[][] = [];
  for (const atOnce of [1, 100]) {
    const measure = (workload: string) => withDatabase((url) => rate(workload, atOnce, url));
    const runs = await besidePeers(measure, 'workloads/tasks', 'peers/graphile-worker', 'peers/pg-boss');
    rows.push([String(atOnce), ...runs]);
  }
  printTable(
    'Add, claim and complete on PostgreSQL, per second',
    ['At once', 'handraise', 'graphile-worker', 'pg-boss', 'To the faster', ...RELEASE_COLUMNS],
    rows,
  );
}

async function namespaces(withDatabase: WithDatabase): Promise<void> {
  const total = (count: number) => () =>
    withDatabase((url) =>
      rate(
        'workloads/writers',
        100,
        ...Array.from({ length: count }, (_, n) => `${url}?namespace=team-${n}`),
      ),
    );
  const totals = await inTurns(NAMESPACES.map(total));
  printTable(
    'Ask, answer and resume, per second, with a process for each namespace and 100 at once in each',
    ['Namespaces', 'Total', 'To one'],
    totals.map((runs, index) => [String(NAMESPACES[index]), spread(runs), ratio(runs, totals[0] ?? [])]),
  );
}
