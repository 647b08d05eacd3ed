import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { JOB_VARIABLE } from '../../base/inherited-chain.js';
import type { ProcessIdentity } from '../../machines/owner.js';
import { bestEffort } from './best-effort.js';
import { mayHaveEnvironment, parseGroup, parseStat } from './proc-table.js';

const MOST_PASSES = 4;
const MOST_LOOKS = 200;

/** A live process that may be a job's. */
export interface Suspect {
  pid: number;
  /** Its group has the number of the job's, which alone proves nothing: numbers are reused. */
  inGroup: boolean;
  /** Its environment names the job. */
  marked: boolean;
}

/** Leaves out zombies, which still answer a signal to their group. Rejects if processes cannot be listed. */
export async function takeCensus(job: string, leader: ProcessIdentity): Promise<Suspect[]> {
  const hasProc = bestEffort(() => readlinkSync('/proc/self')) === String(process.pid);
  const suspects = await (hasProc ? fromProc(job, leader) : fromPs(leader));
  return suspects.filter(({ pid, inGroup, marked }) => pid !== process.pid && (inGroup || marked));
}

async function fromProc(job: string, leader: ProcessIdentity): Promise<Suspect[]> {
  const seen = new Set<string>();
  const suspects: Suspect[] = [];
  // A process can fork and exit between the listing and the look at it. Its child is in the next listing.
  for (let pass = 0; pass < MOST_PASSES; pass++) {
    const fresh = readdirSync('/proc').filter((name) => /^\d+$/.test(name) && !seen.has(name));
    if (fresh.length === 0) break;
    for (const pid of fresh) {
      seen.add(pid);
      const stat = readAbout(pid, 'stat') ?? '';
      const entry = parseStat(stat);
      if (!entry || entry.zombie || entry.startTime < leader.startTime) continue;
      const marked = (await environmentOf(pid))
        .split('\0')
        .some((variable) => variable.startsWith(`${JOB_VARIABLE}=`) && variable.includes(`/${job}`));
      suspects.push({ pid: Number(pid), inGroup: parseGroup(stat) === leader.pid, marked });
    }
  }
  return suspects;
}

/** In the middle of an `exec` it reads as empty, and a daemon is often there just as its parent exits. */
async function environmentOf(pid: string): Promise<string> {
  for (let look = 0; look < MOST_LOOKS; look++) {
    const environment = readAbout(pid, 'environ');
    if (environment !== '' || !mayHaveEnvironment(readAbout(pid, 'stat') ?? '')) return environment ?? '';
    await sleep(1);
  }
  return '';
}

const readAbout = (pid: string, file: string) =>
  bestEffort(() => readFileSync(`/proc/${pid}/${file}`, 'latin1'));

/** No form of `ps` shows environments everywhere, so this finds only the group. */
async function fromPs(leader: ProcessIdentity): Promise<Suspect[]> {
  const { stdout } = await promisify(execFile)('ps', ['-A', '-o', 'pid=', '-o', 'pgid=', '-o', 'stat=']);
  return stdout
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([, group, state]) => Number(group) === leader.pid && !state?.startsWith('Z'))
    .map(([pid]) => ({ pid: Number(pid), inGroup: true, marked: false }));
}
