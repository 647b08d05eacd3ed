import { join } from 'node:path';
import { workloadAt } from '../release.js';
import { printTable, rounded } from '../report.js';
import { withServer } from '../server.js';
import { inTurns, sideBySide, trial, withFolder, type Figures } from '../trial.js';

const FEW = 1000;
const MANY = Number(process.env.BENCH_PROMPTS ?? 100_000);
/** By default, the last commit that had neither approvers nor their index. */
const BEFORE = process.env.BENCH_BEFORE ?? 'aebe840';
/** The difference that is looked for is small, so it takes more turns than most. */
const TURNS = Number(process.env.BENCH_TURNS ?? 5);

export async function people(): Promise<void> {
  await inboxes();
  await plainCalls();
}

async function inboxes(): Promise<void> {
  const rows = [await withFolder((folder) => inboxRow('SQLite', (name) => join(folder, `${name}.db`)))];
  await withServer(async (withDatabase) => {
    rows.push(await withDatabase((url) => inboxRow('PostgreSQL', (name) => `${url}?namespace=${name}`)));
  });
  printTable(
    "One person's inbox of 20, among other people's pending prompts",
    ['Store', `Among ${rounded(MANY)}`, `Among ${rounded(FEW)}`, 'Ratio'],
    rows,
  );
}

async function inboxRow(title: string, storeNamed: (name: string) => string): Promise<string[]> {
  const [large, small] = [storeNamed('large'), storeNamed('small')];
  await trial('workloads/personal-inbox', large, MANY);
  await trial('workloads/personal-inbox', small, FEW);
  const reads = [large, small].map((store) => () => trial('workloads/personal-inbox', store));
  const [many = [], few = []] = await inTurns(reads, TURNS);
  return sideBySide(many, few)(title, 'readMs', ' ms');
}

async function plainCalls(): Promise<void> {
  const workloads = ['workloads/approvals', await workloadAt('workloads/approvals', BEFORE)];
  const rows: string[][] = [];
  const compare = async (store: string, measure: (workload: string, atOnce: number) => Promise<Figures>) => {
    for (const atOnce of [1, 100]) {
      const trials = workloads.map((workload) => () => measure(workload, atOnce));
      const [now = [], before = []] = await inTurns(trials, TURNS);
      rows.push([store, ...sideBySide(now, before)(String(atOnce), 'perSecond', '')]);
    }
  };
  await compare('SQLite', (workload, atOnce) => trial(workload, atOnce, 'guard'));
  await withServer((withDatabase) =>
    compare('PostgreSQL', (workload, atOnce) => withDatabase((url) => trial(workload, atOnce, 'guard', url))),
  );
  printTable(
    'Guarded calls with no approvers, per second',
    ['Store', 'At once', 'Now', `At ${BEFORE}`, 'Ratio'],
    rows,
  );
}
