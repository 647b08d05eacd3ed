import { afterAll, expect, test } from 'vitest';
import { faults } from '../controls/faults.js';
import { patch } from '../controls/patch.js';
import { buildFolder } from '../support/build-folder.js';
import { bundleSimulation } from './bundle.js';
import { describeFailure, startSimulator } from './simulator.js';
import { openSimulator } from './support.js';

const MUST_REACH = {
  fault: `crashBeforeCommit crashAfterCommit kill close stall failedCommit failedRead busyStore lostBell
    fullDisk heldLock restore clockForward clockBack reusedPid unknownOwner`,
  prompt: `queued pending approved.recorded approved.unclaimed approved.notRun running.leased unknown succeeded
    failed denied expired cancelled`,
  claimAtOnce: 'stored conflict crash',
  guess: 'right wrong',
  vote: 'counted forbidden escalate tighten',
  conch: 'idle granted active.leased held awaitingHuman',
  job: 'starting running.timed running.untimed closing.asked settled.succeeded settled.failed settled.cancelled',
  task: `todo ready.claimable ready.workerLingers running.claimed.leased running.supervised review
    blocked.forHuman blocked.breaker.coolingDown scheduled.paused running.checking.due
    running.checking.underWay done.atRest done.merging.leased`,
  'handraise-activity': 'due running.leased waiting left done failed stopped',
  'handraise-backlog': 'idle due running.leased backingOff',
  tree: 'busy.draft busy.listen busy.ask busy.pay busy.delegate over',
};

const BATCH = 25;
const MOST_HISTORIES = 500;

const { dir, remove } = buildFolder();
const workerPath = await bundleSimulation(dir);
const [veteran, newcomer] = [startSimulator(workerPath), startSimulator(workerPath)];
afterAll(() => Promise.all([veteran.stop(), newcomer.stop()]).then(remove));

test('every promise holds in histories that meet every fault and every main state', async () => {
  let unmet = Object.entries(MUST_REACH).flatMap(([kind, names]) =>
    names.split(/\s+/).map((name) => `${kind} ${name}`),
  );
  for (let seed = 0; seed < 2 * BATCH || (unmet.length > 0 && seed < MOST_HISTORIES); seed += BATCH) {
    const { failure, reached } = await veteran.simulate({ seed, runs: BATCH });
    if (failure) throw new Error(describeFailure(failure));
    unmet = unmet.filter((what) => !reached[what]);
  }
  expect(unmet).toEqual([]);
});

test('one seed gives one history, in any thread and whatever was played before', async () => {
  const seeds = [1, 2, 3, 4, 5, 6, 7, 8];
  const told = new Map();
  for (const seed of seeds) told.set(seed, await veteran.tell(seed));
  for (const seed of seeds.toReversed()) expect(await newcomer.tell(seed)).toEqual(told.get(seed));
  expect(new Set([...told.values()].map(String)).size).toBe(seeds.length);
  expect([...told.values()].flat().filter((line) => line.includes(' commits ')).length).toBeGreaterThan(50);
});

test('a failure is shrunk, and names the seed that replays it', async () => {
  const { theme } = faults.floor;
  const simulator = await openSimulator([patch(faults.floor)]);
  const { failure } = await simulator.simulate({ seed: 0, runs: 100, theme, shrinks: false });
  const replay = await simulator.simulate({ seed: failure.seed, runs: 1, theme });
  expect(replay.failure.promise).toBe('no second holder');
  expect(replay.failure.steps).toBeLessThan(failure.steps);
  expect(describeFailure(replay.failure, theme)).toContain(`--seed ${failure.seed} --runs 1 --theme conch`);
});
