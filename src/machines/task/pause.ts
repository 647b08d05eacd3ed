import type { Pause } from './protocol.js';

const HOUR_MS = 3_600_000;
const SHORTEST_WAIT_MS = 1000;

/** How long a task is paused, in all, before it comes to a human. */
export const PATIENCE_MS = 24 * HOUR_MS;

interface LimitMet {
  agent: string;
  reason: string;
  at: number;
  resetsAt?: number;
  firstWaitMs: number;
}

/** The pause that a usage limit begins. `earlier` is the task's last one since a human acted. */
export function nextPause(earlier: Pause | undefined, limit: LimitMet): Pause {
  const { agent, reason, at, resetsAt = at, firstWaitMs } = limit;
  const { count = 0, waitedMs = 0 } = earlier ?? {};
  const doubled = (ms: number) => Math.min(ms * 2 ** count, Math.max(ms, HOUR_MS));
  const backOffMs = doubled(Math.max(firstWaitMs, SHORTEST_WAIT_MS));
  const resets = resetsAt > at;
  // A reset that is always a moment away must not start the worker again and again.
  const waitMs = resets ? Math.max(resetsAt - at, Math.min(doubled(SHORTEST_WAIT_MS), backOffMs)) : backOffMs;
  const leftMs = PATIENCE_MS - waitedMs;
  const endsByItself = waitMs < leftMs || (resets && leftMs > 0);
  return {
    agent,
    reason,
    count: count + 1,
    waitedMs: waitedMs + Math.min(waitMs, leftMs),
    until: endsByItself ? at + waitMs : undefined,
    waitEndsAt: at + Math.min(waitMs, leftMs),
  };
}
