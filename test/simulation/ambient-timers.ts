// Stands in for `node:timers/promises`, as `ambient.ts` does for the globals.
import { running } from './scheduler.js';

export const setImmediate = () => running().nextTurn();

export const setTimeout = (ms) => new Promise((resolve) => running().after(ms, resolve));
