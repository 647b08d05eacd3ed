import { randomInt } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { Command, Option } from 'commander';
import { buildFolder } from '../support/build-folder.js';
import { printCounts, wholeNumber } from '../support/script.js';
import { themes } from '../workload/acts.js';
import { bundleSimulation } from './bundle.js';
import { describeFailure, startSimulator } from './simulator.js';

const RUNS_PER_BATCH = 250;

const {
  runs,
  seed = randomInt(2 ** 30),
  workers,
  theme,
} = new Command('npm run simulate --')
  .description('Plays seeded histories of several runtimes on one faulty store. Each has the next seed.')
  .option('--runs <count>', 'how many histories', wholeNumber(1), 10_000)
  .option('--seed <number>', "the first history's; by default a random one", wholeNumber(0))
  .option('--workers <count>', 'how many threads', wholeNumber(1), availableParallelism())
  .addOption(new Option('--theme <work>', 'the kind of work to dwell on').choices(Object.keys(themes)))
  .parse()
  .opts();

const total = { runs: 0, reached: {}, failure: undefined };
let handedOut = 0;

async function work(workerPath) {
  const simulator = startSimulator(workerPath);
  while (handedOut < runs && !total.failure) {
    const batch = { seed: seed + handedOut, runs: Math.min(RUNS_PER_BATCH, runs - handedOut), theme };
    handedOut += batch.runs;
    const report = await simulator.simulate(batch);
    total.runs += report.runs;
    total.failure ??= report.failure;
    for (const [what, times] of Object.entries(report.reached))
      total.reached[what] = (total.reached[what] ?? 0) + times;
    if (total.runs % 1000 === 0) console.log(`${total.runs} played, in ${process.uptime().toFixed(0)} s.`);
  }
  await simulator.stop();
}

console.log(`Playing ${runs} histories from seed ${seed}.`);
const { dir, remove } = buildFolder();
process.on('exit', remove);
const workerPath = await bundleSimulation(dir);
await Promise.all(Array.from({ length: workers }, () => work(workerPath)));

if (total.failure) {
  console.log(describeFailure(total.failure, theme));
  process.exitCode = 1;
} else {
  printCounts(total.reached);
  console.log(`Every promise held in ${total.runs} histories, in ${process.uptime().toFixed(0)} s.`);
}
