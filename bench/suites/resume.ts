import { printTable, spread } from '../report.js';
import { withServer } from '../server.js';
import { figure, inTurns, ratio, trial } from '../trial.js';

const delay = async (...args: Parameters<typeof trial>) => figure(await trial(...args), 'medianMs');

export const resume = (): Promise<void> =>
  withServer(async (withDatabase) => {
    const systems = {
      DBOS: () => withDatabase((url) => delay('peers/dbos-resume', url)),
      'handraise on SQLite': () => delay('workloads/resume'),
      'handraise on PostgreSQL': () => withDatabase((url) => delay('workloads/resume', url)),
    };
    const delays = await inTurns(Object.values(systems));
    const names = Object.keys(systems);
    printTable(
      'From an answer in one process to the resume in another',
      ['System', 'Median', 'To DBOS'],
      delays.map((runs, index) => [names[index] ?? '', spread(runs, ' ms'), ratio(runs, delays[0] ?? [])]),
    );
  });
