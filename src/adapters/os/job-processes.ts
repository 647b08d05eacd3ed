import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { JOB_VARIABLE } from '../../base/inherited-chain.js';
import type { ProcessIdentity } from '../../machines/owner.js';
import type { JobUsage } from '../../runtime/ports/children.js';
import { loadPackage } from '../packages.js';
import { CpuMeter, type ProcessTimes } from './cpu-meter.js';
import { mayHaveEnvironment, parseCpu, parseGroup, parseStat } from './process-table.js';
import { bestEffort } from './system-calls.js';

const FIRST_PAUSE_MS = 5;
const LONGEST_PAUSE_MS = 250;
const MOST_PROC_LISTINGS = 4;
const MOST_ENVIRON_READS = 200;

/** A live process that may be a job's. */
export interface Candidate {
  pid: number;
  /** Its group has the number of the job's, which alone proves nothing: numbers are reused. */
  inGroup: boolean;
  /** Its environment names the job. */
  marked: boolean;
}

/** The live processes of one job: those in its group, and any whose environment names it. */
export class JobProcesses {
  readonly #job: string;
  readonly #leader: ProcessIdentity;
  readonly #meter: CpuMeter;
  /** A group's number cannot be reused while it has a member, so it is the job's until the group is seen empty. */
  #groupIsOurs: boolean;

  constructor(
    job: string,
    leader: ProcessIdentity,
    { leaderLives, meter = new CpuMeter() }: { leaderLives: boolean; meter?: CpuMeter },
  ) {
    this.#meter = meter;
    this.#job = job;
    this.#leader = leader;
    this.#groupIsOurs = leaderLives;
  }

  async any(): Promise<boolean> {
    return (await this.#members())?.length !== 0;
  }

  async end(force: AbortSignal): Promise<void> {
    let asked = false;
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
      const members = await this.#members();
      if (members?.length === 0) return;
      // SIGTERM is sent only once, so that it spares whatever a process starts in order to clean up.
      if (members && (force.aborted || !asked)) {
        this.#signal(members, force.aborted ? 'SIGKILL' : 'SIGTERM');
        asked = true;
      }
      await sleep(pauseMs);
    }
  }

  async usage(): Promise<JobUsage> {
    const pidusage = loadPackage('pidusage');
    const members = (await this.#members()) ?? [];
    const readings = await Promise.all(members.map(({ pid }) => pidusage(pid).catch(() => undefined)));
    const live = readings.filter((reading) => reading !== undefined);
    // pidusage leaves out the time of children that have ended, which is all the work of a script.
    const times = hasProc()
      ? this.#timesFromProc(members)
      : live.map(({ pid, ppid, ctime }) => ({ pid, parent: ppid, ownMs: ctime, childrenMs: 0 }));
    return {
      ...this.#meter.read(times, Math.max(0, ...live.map(({ elapsed }) => elapsed))),
      memoryBytes: live.reduce((total, { memory }) => total + memory, 0),
      processes: live.length,
    };
  }

  /** A zombie stays in the list, since its time passes to its parent only once that has collected it. */
  #timesFromProc(members: Candidate[]): ProcessTimes[] {
    const live = new Set(members.map(({ pid }) => pid));
    return [...new Set([...live, ...this.#meter.pids])].flatMap((pid) => {
      const stat = readProc(String(pid), 'stat');
      return stat && (live.has(pid) || parseStat(stat)?.zombie) ? { pid, ...parseCpu(stat) } : [];
    });
  }

  /** The group is signalled as one, which reaches a child that was forked after the listing. */
  #signal(members: Candidate[], signal: NodeJS.Signals): void {
    const targets = new Set(members.map(({ pid, inGroup }) => (inGroup ? -this.#leader.pid : pid)));
    for (const target of targets) bestEffort(() => process.kill(target, signal));
  }

  /** Gives nothing if processes cannot be listed just now, as with no descriptors left. */
  async #members(): Promise<Candidate[] | undefined> {
    const candidates = await findCandidates(this.#job, this.#leader).catch(() => undefined);
    if (!candidates) return undefined;
    this.#groupIsOurs = candidates.some(({ inGroup, marked }) => inGroup && (marked || this.#groupIsOurs));
    return candidates.filter(({ marked }) => marked || this.#groupIsOurs);
  }
}

const hasProc = () => bestEffort(() => readlinkSync('/proc/self')) === String(process.pid);

/** Lists the processes that may be the job's, without zombies. Rejects if processes cannot be listed. */
export async function findCandidates(job: string, leader: ProcessIdentity): Promise<Candidate[]> {
  const candidates = await (hasProc() ? fromProc(job, leader) : fromPs(leader));
  return candidates.filter(({ pid, inGroup, marked }) => pid !== process.pid && (inGroup || marked));
}

async function fromProc(job: string, leader: ProcessIdentity): Promise<Candidate[]> {
  const seen = new Set<string>();
  const candidates: Candidate[] = [];
  // A process can fork and exit between the listing and the look at it. Its child is in the next listing.
  for (let pass = 0; pass < MOST_PROC_LISTINGS; pass++) {
    const fresh = readdirSync('/proc').filter((name) => /^\d+$/.test(name) && !seen.has(name));
    if (fresh.length === 0) break;
    for (const pid of fresh) {
      seen.add(pid);
      const stat = readProc(pid, 'stat') ?? '';
      const entry = parseStat(stat);
      if (!entry || entry.zombie || entry.startTime < leader.startTime) continue;
      const marked = (await environmentOf(pid))
        .split('\0')
        .some((variable) => variable.startsWith(`${JOB_VARIABLE}=`) && variable.includes(`/${job}`));
      candidates.push({ pid: Number(pid), inGroup: parseGroup(stat) === leader.pid, marked });
    }
  }
  return candidates;
}

/** An environment reads as empty during an `exec`, and a daemon is often in one just as its parent exits. */
async function environmentOf(pid: string): Promise<string> {
  for (let look = 0; look < MOST_ENVIRON_READS; look++) {
    const environment = readProc(pid, 'environ');
    if (environment !== '' || !mayHaveEnvironment(readProc(pid, 'stat') ?? '')) return environment ?? '';
    await sleep(1);
  }
  return '';
}

const readProc = (pid: string, file: string) =>
  bestEffort(() => readFileSync(`/proc/${pid}/${file}`, 'latin1'));

/** No form of `ps` shows environments everywhere, so this finds only the group. */
async function fromPs(leader: ProcessIdentity): Promise<Candidate[]> {
  const { stdout } = await promisify(execFile)('ps', ['-A', '-o', 'pid=', '-o', 'pgid=', '-o', 'stat=']);
  return stdout
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([, group, state]) => Number(group) === leader.pid && !state?.startsWith('Z'))
    .map(([pid]) => ({ pid: Number(pid), inGroup: true, marked: false }));
}
