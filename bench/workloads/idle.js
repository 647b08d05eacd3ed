// With a count, it fills the store with actors that wait. Without, it measures a process that has their machine.
import assert from 'node:assert/strict';
import { setTimeout as pause } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { fromPrompt, open } from 'handraise';
import { setup } from 'xstate';

const AT_ONCE = 100;
const QUIET_AFTER_MS = 25_000;
const IDLE_MS = 10_000;

const machine = setup({ actors: { ask: fromPrompt() } }).createMachine({
  id: 'waiter',
  initial: 'asking',
  states: {
    asking: { invoke: { src: 'ask', input: { title: 'Push?', expiresIn: '7d' }, onDone: 'answered' } },
    answered: { type: 'final' },
  },
});

const [home, count] = process.argv.slice(2);
const hr = await open({ home, store: `${home}/handraise.db` });
const waiters = hr.actors(machine);
console.log(JSON.stringify(count === undefined ? await measure() : await fill(Number(count))));
await hr.close();

async function fill(total) {
  let made = 0;
  const lane = async () => {
    while (made < total) {
      const waiter = await waiters.get(`run-${made++}`);
      assert.equal(waiter.getSnapshot().value, 'asking');
      waiter.stop();
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, lane));
  return {};
}

async function measure() {
  assert.equal((await hr.tick()).status, 'idle');
  const startCpuMs = cpuMs();
  // Past the collections that V8 makes once, some ten to twenty seconds after a start.
  await pause(QUIET_AFTER_MS);
  const before = cpuMs();
  await pause(IDLE_MS);
  const cpuPercent = (100 * (cpuMs() - before)) / IDLE_MS;
  setFlagsFromString('--expose-gc');
  runInNewContext('gc()');
  const heapMb = process.memoryUsage().heapUsed / 1e6;
  return { startCpuMs, cpuPercent, heapMb, residentMb: (process.resourceUsage().maxRSS * 1024) / 1e6 };
}

function cpuMs() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}
