import fc from 'fast-check';
import { acts, themes } from '../workload/acts.js';
import { pick } from '../workload/agent.js';
import { windUp } from '../workload/wind-up.js';
import { faults } from './faults.js';
import { Follower } from './follower.js';
import { quickDice } from './quick-dice.js';
import { World } from './world.js';

const RUNTIMES = 3;
const STEPS_PER_ERA = 16;
/** Several times the longest that the workload can need, with every deadline put off by steps of the clock. */
const MOST_BEATS_TO_END = 400;

/** `luck` seeds every choice within the step, so that taking other steps out leaves it much the same. */
function stepsOf(names) {
  const what = fc.oneof(
    { arbitrary: fc.constantFrom(...names), weight: 11 },
    { arbitrary: fc.constant('fault'), weight: 4 },
    { arbitrary: fc.constant('wait'), weight: 5 },
  );
  const step = fc.tuple(what, fc.nat(RUNTIMES - 1), fc.noShrink(fc.nat()));
  return fc.array(step, { maxLength: 50, size: 'max' });
}

/**
 * Histories with all kinds of work. A race needs the same things to happen often, so most dwell on one kind of
 * work, and half have only a few kinds of fault. `theme` and `under` choose those for all of them.
 */
export function histories({ theme, under }) {
  // A restore undoes most promises, so few histories have one.
  const kinds = Object.keys(faults).filter((kind) => kind !== 'restore');
  const aFew = fc.subarray(kinds, { minLength: 2, maxLength: 4 });
  const all = Object.values(themes).flat();
  // A process with a machine or a consumer follows the journal and fires timers, which would hide a hang in other work.
  const others = Object.values({ ...themes, trees: [], consumers: [] }).flat();
  const dwellingOn = (name) => stepsOf([...others, ...Array(12).fill(themes[name]).flat()]);
  return fc.record({
    hasStranger: fc.nat(2).map((third) => third === 2),
    faultKinds: fc.noShrink(
      under
        ? fc.constant(under)
        : fc.oneof(
            { arbitrary: fc.constant(kinds), weight: 4 },
            { arbitrary: aFew, weight: 4 },
            { arbitrary: aFew.map((some) => ['restore', ...some]), weight: 1 },
          ),
    ),
    steps: theme ? dwellingOn(theme) : fc.oneof(stepsOf(all), ...Object.keys(themes).map(dwellingOn)),
  });
}

/** Plays a history, stops the faults, and lets all work end. Returns the first promise that was broken. */
export async function play({ hasStranger, faultKinds, steps }, observers) {
  const world = new World(observers);
  const { scheduler, witness, terms } = world;
  scheduler.hasSlowPolls = faultKinds.includes('restore');
  const runtimes = [];
  const followers = [];
  const isSound = () => !witness.broken && !scheduler.hasSpun;

  for (const [index, [name, place, luck]] of steps.entries()) {
    world.era = Math.floor(index / STEPS_PER_ERA);
    const roll = quickDice(luck);
    scheduler.roll = quickDice(~luck);
    const what = name === 'fault' ? pick(roll, faultKinds) : name;
    const last = runtimes[place]?.process;
    if (!last?.isAlive) {
      const host = hasStranger && place === RUNTIMES - 1 ? 'there' : 'here';
      runtimes[place] = world.startRuntime(host, pick(roll, [last?.pid, undefined]));
      // Only here, since a process that follows the journal also fires timers, and would hide a hang.
      if (faultKinds.includes('restore')) followers.push(new Follower(runtimes[place]));
    }
    const { process, agent } = runtimes[place];
    world.log?.(process.name, `step: ${what}`);
    if (what === 'wait') await scheduler.pass(pick(roll, [0.1, 1, 1, 2, 4]) * terms.beatMs);
    else if (what in faults) faults[what]({ world, process, agent, roll });
    else process.soon(() => agent.perform(what, acts[what], roll));
    // Half the time, the next step comes while this one is under way.
    await scheduler.run(roll(2) === 0 ? roll(8) : undefined);
    if (!isSound()) break;
  }

  async function passUntilAllEnded() {
    await scheduler.run();
    let mostBeats = MOST_BEATS_TO_END;
    for (let beats = 0; beats < mostBeats && witness.record.live().length > 0 && isSound(); beats += 2) {
      const { stumbles } = world;
      await scheduler.pass(2 * terms.beatMs);
      // A step that throws again is put off for as long as it has been stuck.
      if (world.stumbles > stumbles) mostBeats = 2 * beats + MOST_BEATS_TO_END;
    }
    if (scheduler.hasSpun)
      witness.breach('all work ends', 'A process is busy for ever, while no time passes.');
    witness.expectAllEnded();
  }

  world.stopFaults();
  // With no help at first: any read by a newcomer fires timers and probes owners, and would hide a hang.
  await passUntilAllEnded();
  if (witness.broken) return witness.broken;
  const { process, agent } = world.startRuntime('here');
  process.soon(() => agent.perform('windUp', windUp, quickDice(0)));
  await passUntilAllEnded();
  // The first poll brings word of a restore, and a follower comes back a beat later.
  for (let polls = 0; polls < 3 && followers.length > 0; polls++) await scheduler.pass(2 * terms.beatMs);
  for (const follower of followers) follower.expectToHaveHeard(world.store.journal(), witness);
  return witness.broken;
}
