import { randomInt } from 'node:crypto';
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFailed, onTestFinished, test } from 'vitest';
import { dice } from '../support/dice.js';
import { judge } from './conch-witness.js';
import { FINISHED, KILLED, openStage } from './stage.js';

/** `SEED=n` repeats the choice of faults. The scheduler still has its say in how they fall. */
const seed = process.env.SEED ?? randomInt(1e9);

/** Keeps `size` processes taking turns, and replaces any that is killed. */
async function openCircle({ size, ...options }) {
  const { hr, home, start } = await openStage();
  const witness = join(home, 'testimony');
  writeFileSync(witness, '');
  const takers = new Set();
  let onTurn = () => {};
  let onCrash = () => {};
  let started = 0;
  let isOver = false;
  let lastVerdict;

  async function addTaker() {
    const name = `taker-${++started}`;
    const taker = { name, hasSpoken: false, ...start('turn-taker', { name, seed, witness, ...options }) };
    takers.add(taker);
    for (let turn; (turn = await taker.next().catch(() => undefined));) {
      taker.hasSpoken = true;
      taker.isDoomed ||= turn.dies;
      onTurn();
    }
    if (isOver) return;
    takers.delete(taker);
    if (taker.isDoomed) void addTaker();
    else onCrash(new Error(`${name} crashed: ${JSON.stringify(await taker.exited)}`));
  }
  for (let n = 0; n < size; n++) void addTaker();

  // A deadlock shows as the test's own timeout, and this says who was stuck.
  onTestFailed(() => console.error(`SEED=${seed}`, lastVerdict));
  onTestFinished(() => {
    isOver = true;
    lastVerdict = judge(witness);
  });

  return {
    hr,
    verdict: () => judge(witness),
    /** Calls `isEnough` at each turn that anyone takes, until it says so. */
    until(isEnough) {
      return new Promise((resolve, reject) => {
        onCrash = reject;
        onTurn = () => {
          if (!isEnough()) return;
          onTurn = () => {};
          resolve();
        };
      });
    },
    killOne(roll) {
      const candidates = [...takers].filter(({ hasSpoken, isDoomed }) => hasSpoken && !isDoomed);
      const victim = candidates[roll(candidates.length)];
      if (!victim) return;
      appendFileSync(witness, `${victim.name} killed\n`);
      victim.isDoomed = true;
      void victim.kill();
    },
    /** Lets each process see its last wait through, and gives how they exited. */
    finish() {
      isOver = true;
      for (const { child } of takers) child.stdin.on('error', () => {}).end();
      return Promise.all([...takers].map(({ exited }) => exited));
    },
  };
}

test('eight processes take 2,000 turns through kills and abandoned waits, one at a time and in order', async () => {
  const circle = await openCircle({ size: 8, diesOnceIn: 300 });
  const roll = dice(seed);
  let turns = 0;
  const hasSeenEveryFault = ({ killedHolders, killedWaiters, cancelled, timedOut }) =>
    Math.min(killedHolders, killedWaiters) >= 3 && Math.min(cancelled, timedOut) >= 20;

  await circle.until(() => {
    if (roll(200) === 0) circle.killOne(roll);
    return ++turns >= 2000 && hasSeenEveryFault(circle.verdict());
  });
  const exits = await circle.finish();

  const verdict = circle.verdict();
  expect(verdict.faults).toEqual({});
  expect(verdict.unserved).toEqual([]);
  expect(verdict.turns).toBeGreaterThanOrEqual(2000);
  // Most turns had someone known to be ahead of them, so the order was really put to the test.
  expect(verdict.ordered).toBeGreaterThan(1000);
  for (const exit of exits) expect([FINISHED, KILLED]).toContainEqual(exit);
  expect(await circle.hr.conch().status()).toEqual({ state: 'idle', holder: null, queue: [] });
}, 180_000);

test.for([
  ['pushes in', 'pushesIn', 'passedOver'],
  ['speaks out of turn', 'skips', 'overlap'],
])('the witness catches a process that %s', async ([, cheat, fault]) => {
  const circle = await openCircle({ size: 3, cheat });

  await circle.until(() => fault in circle.verdict().faults);
  await circle.finish();

  expect(circle.verdict().faults[fault]).toMatch(/taker-\d/);
});
