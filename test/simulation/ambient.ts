/*
 * All that the runtime takes from Node without a port: turns of the event loop, polls, the batch limit's
 * stopwatch, random ids and its own pid. `bundle.ts` points the source at these, so no real time steers it.
 */
import { running } from './scheduler.js';

export * from 'node:crypto';

export const randomInt = (sides) => running().roll(sides);

export const setTimeout = (callback, ms) => running().after(ms, callback);
export const setInterval = (callback, ms) => running().every(ms, callback);
export const clearTimeout = (timer) => timer?.cancel();
export { clearTimeout as clearInterval };

/** Now and then work seems slow, and a batch is cut short. */
export const performance = { now: () => (running().busyMs += running().roll(16) === 0 ? 11 : 0) };

export const ownPid = () => running().pid;

export function abortAfter(ms) {
  const controller = new AbortController();
  running().after(ms, () => controller.abort());
  return controller.signal;
}
