import { hostname } from 'node:os';
import type { ProcessTable } from './process-table.js';

/** `ps` gives an age in whole seconds, and takes a moment to answer. */
export const START_TIME_TOLERANCE_MS = 2000;

/** The process table where there is no `/proc`. It knows no boots, namespaces or zombies. */
export function openPortableTable(): ProcessTable {
  return {
    here: { host: hostname(), boot: '', pidNamespace: '' },
    async find(pid) {
      try {
        const { default: pidusage } = await import('pidusage');
        const { timestamp, elapsed } = await pidusage(pid, { usePs: true });
        const startTime = Math.round(timestamp - elapsed);
        return Number.isFinite(startTime) ? { startTime, zombie: false } : undefined;
      } catch {
        return undefined;
      }
    },
    // These are wall-clock times. Sleep or a clock step can explain any gap, so none proves a reused pid.
    compareStartTimes: (recorded, seen) =>
      Math.abs(recorded - seen) <= START_TIME_TOLERANCE_MS ? 'alive' : 'unknown',
    isEarlierBoot: () => false,
  };
}
