import { setTimeout as pause } from 'node:timers/promises';
import { median } from '../report.js';
import { now, startChild } from './child.js';
import type { Order } from './contender.js';
import { untilSettled } from './settle.js';

const KILLS = 10;
const RELEASES = 100;
const WAITERS = 10;
const IDLE_MS = 10_000;
/** Long enough for a waiter to have joined the queue and gone quiet. */
const SETTLE_MS = 30;
/** The conch probes its holder at the first of these intervals, and proper-lockfile renews at the second. */
const POLL_MS = 50;
const RENEWAL_MS = 1000;

const [folder = '', program, ...args] = process.argv.slice(2);

async function startContender() {
  const child = await startChild(new URL(`../${program}.ts`, import.meta.url), [folder, ...args]);
  return {
    kill: () => child.stop(),
    /** For an order whose answer will never come. */
    send: (order: Order) => child.send(order),
    tell(order: Order): Promise<number> {
      child.send(order);
      return child.reply();
    },
  };
}

let [holder, waiter] = await Promise.all([startContender(), startContender()]);
await holder.tell('acquire');

/** The time from the moment that `letGo` gives until the waiter has the lock. They then swap parts. */
async function handOver(afterMs: number, letGo: () => number | Promise<number>): Promise<number> {
  const acquired = waiter.tell('acquire');
  await pause(SETTLE_MS + afterMs);
  const [letGoAt, acquiredAt] = await Promise.all([letGo(), acquired]);
  [holder, waiter] = [waiter, holder];
  return acquiredAt - letGoAt;
}

const releases: number[] = [];
for (let n = 0; n < RELEASES; n++) {
  releases.push(await handOver((n / RELEASES) * POLL_MS, () => holder.tell('release')));
}

const kills: number[] = [];
for (let n = 0; n < KILLS; n++) {
  const kill = () => {
    const killedAt = now();
    holder.kill();
    return killedAt;
  };
  // Steps evenly through the phases of both intervals at once.
  kills.push(await handOver((n / KILLS) * (RENEWAL_MS + POLL_MS), kill));
  waiter = await startContender();
}

const waiters = [waiter, ...(await Promise.all(Array.from({ length: WAITERS - 1 }, startContender)))];
for (const one of waiters) one.send('acquire');
await untilSettled();
const cpuMs = async () =>
  (await Promise.all(waiters.map((one) => one.tell('cpu')))).reduce((sum, ms) => sum + ms);
const [cpuBefore, idleSince] = [await cpuMs(), now()];
await pause(IDLE_MS);
const cpuPercent = (100 * ((await cpuMs()) - cpuBefore)) / (now() - idleSince);
for (const one of [...waiters, holder]) one.kill();

const summary = (name: string, values: number[]) => ({
  [`${name} median`]: median(values),
  [`${name} lowest`]: Math.min(...values),
  [`${name} highest`]: Math.max(...values),
});
console.log(JSON.stringify({ ...summary('kill', kills), ...summary('release', releases), cpuPercent }));
