import { printTable, spread } from '../report.js';
import { figure, inTurns, ratio, trialIn, withFolder } from '../trial.js';

const STARTS = 10;

export const start = (): Promise<void> =>
  withFolder(async (folder) => {
    const trials = ['workloads/start.js', 'peers/langgraph-start.js'].map(
      (workload) => async () => figure(await trialIn(folder, workload), 'ms'),
    );
    // The first start makes the store.
    await inTurns(trials, 1);
    const [ours = [], peer = []] = await inTurns(trials, STARTS);
    printTable(
      `Import and open, ${STARTS} starts of each`,
      ['handraise', 'LangGraph', 'Ratio'],
      [[spread(ours, ' ms'), spread(peer, ' ms'), ratio(ours, peer)]],
    );
  });
