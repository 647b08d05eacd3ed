import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { RELEASE_COLUMNS, workloadAt } from '../release.js';
import { printTable, spread } from '../report.js';
import { figure, inTurns, ratio, trialIn, withFolder } from '../trial.js';

const STARTS = 10;

export const start = (): Promise<void> =>
  withFolder(async (folder) => {
    const workloads = [
      'workloads/start.js',
      'peers/langgraph-start.js',
      await workloadAt('workloads/start.js'),
    ];
    const trials = workloads.map((workload, index) => {
      const home = join(folder, String(index));
      mkdirSync(home);
      return async () => figure(await trialIn(home, workload), 'ms');
    });
    // The first start makes the store.
    await inTurns(trials, 1);
    const [ours = [], peer = [], released = []] = await inTurns(trials, STARTS);
    printTable(
      `Import and open, ${STARTS} starts of each`,
      ['handraise', 'LangGraph', 'Ratio', ...RELEASE_COLUMNS],
      [
        [
          spread(ours, ' ms'),
          spread(peer, ' ms'),
          ratio(ours, peer),
          spread(released, ' ms'),
          ratio(ours, released),
        ],
      ],
    );
  });
