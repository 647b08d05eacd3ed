import { setTimeout as sleep } from 'node:timers/promises';
import type { ProcessIdentity } from '../../machines/owner.js';
import type { JobUsage } from '../../runtime/ports/children.js';
import { bestEffort } from './best-effort.js';
import { takeCensus, type Suspect } from './job-census.js';

const FIRST_LOOK_MS = 5;
const LONGEST_LOOK_MS = 250;

/** The live processes of one job: those in its group, and any that carry its mark. */
export class JobProcesses {
  readonly #job: string;
  readonly #leader: ProcessIdentity;
  /** A group's number cannot be reused while it has a member, so it stays proof until the group is seen empty. */
  #groupIsOurs: boolean;

  constructor(job: string, leader: ProcessIdentity, { leaderLives }: { leaderLives: boolean }) {
    this.#job = job;
    this.#leader = leader;
    this.#groupIsOurs = leaderLives;
  }

  async any(): Promise<boolean> {
    return (await this.#members())?.length !== 0;
  }

  async end(force: AbortSignal): Promise<void> {
    let asked = false;
    for (let pauseMs = FIRST_LOOK_MS; ; pauseMs = Math.min(pauseMs * 2, LONGEST_LOOK_MS)) {
      const members = await this.#members();
      if (members?.length === 0) return;
      // Only once: what a process starts while it cleans up is part of the cleaning.
      if (members && (force.aborted || !asked)) {
        this.#signal(members, force.aborted ? 'SIGKILL' : 'SIGTERM');
        asked = true;
      }
      await sleep(pauseMs);
    }
  }

  async usage(): Promise<JobUsage> {
    const { default: pidusage } = await import('pidusage');
    const members = (await this.#members()) ?? [];
    const readings = await Promise.all(members.map(({ pid }) => pidusage(pid).catch(() => undefined)));
    const live = readings.filter((reading) => reading !== undefined);
    const sum = (field: 'cpu' | 'ctime' | 'memory') =>
      live.reduce((total, reading) => total + reading[field], 0);
    return {
      cpuPercent: sum('cpu'),
      cpuMs: sum('ctime'),
      memoryBytes: sum('memory'),
      processes: live.length,
    };
  }

  /** The group is signalled as one, which reaches a child that was forked after the census. */
  #signal(members: Suspect[], signal: NodeJS.Signals): void {
    const targets = new Set(members.map(({ pid, inGroup }) => (inGroup ? -this.#leader.pid : pid)));
    for (const target of targets) bestEffort(() => process.kill(target, signal));
  }

  /** Nothing if there is no way to tell just now, as with no descriptors left. */
  async #members(): Promise<Suspect[] | undefined> {
    const suspects = await takeCensus(this.#job, this.#leader).catch(() => undefined);
    if (!suspects) return undefined;
    this.#groupIsOurs = suspects.some(({ inGroup, marked }) => inGroup && (marked || this.#groupIsOurs));
    return suspects.filter(({ marked }) => marked || this.#groupIsOurs);
  }
}
