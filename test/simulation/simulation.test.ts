import { expect, test } from 'vitest';
import { faults } from '../controls/faults.js';
import { patch } from '../controls/patch.js';
import { describeFailure } from './simulator.js';
import { openSimulator } from './support.js';

const MUST_REACH = {
  fault: `crashBeforeCommit crashAfterCommit kill close stall failedCommit failedRead busyStore lostBell
    clockForward clockBack reusedPid unknownOwner`,
  prompt: `queued pending approved.recorded approved.unclaimed running.leased unknown succeeded failed denied
    expired cancelled`,
  conch: 'idle granted active.leased held awaitingHuman',
  job: 'starting running.timed running.untimed closing.asked settled.succeeded settled.failed settled.cancelled',
  task: `todo ready.claimable ready.workerLingers running.claimed.leased running.supervised review
    blocked.forHuman blocked.breaker.coolingDown done`,
};

test('every promise holds in histories that meet every fault and every main state', async () => {
  const simulator = await openSimulator();
  const { failure, reached } = await simulator.simulate({ seed: 0, runs: 80 });
  if (failure) throw new Error(describeFailure(failure));
  const wanted = Object.entries(MUST_REACH).flatMap(([kind, names]) =>
    names.split(/\s+/).map((name) => `${kind} ${name}`),
  );
  expect(wanted.filter((what) => !reached[what])).toEqual([]);
});

test('one seed gives one history, in any thread and whatever was played before', async () => {
  const [one, another] = [await openSimulator(), await openSimulator()];
  const seeds = [1, 2, 3, 4];
  const told = new Map();
  for (const seed of seeds) told.set(seed, await one.tell(seed));
  for (const seed of seeds.toReversed()) expect(await another.tell(seed)).toEqual(told.get(seed));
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
