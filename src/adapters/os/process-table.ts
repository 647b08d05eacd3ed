import { createHmac } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import type { ProcessIdentity, Verdict } from '../../machines/owner.js';
import { loadPackage } from '../packages.js';
import { bestEffort } from './system-calls.js';

/** The part of a process's identity within which its pid has a meaning. */
export type PidScope = Pick<ProcessIdentity, 'host' | 'boot' | 'pidNamespace'>;

export interface ProcessEntry {
  startTime: number;
  /** It has ended, and stays listed only until its parent collects it. */
  zombie: boolean;
}

/** One system's way to look at its processes. Nothing here throws or rejects. */
export interface ProcessTable {
  readonly here: PidScope;
  /** `undefined` proves nothing: the process may have ended, or be hidden from this user. */
  find(pid: number): Promise<ProcessEntry | undefined>;
  /** Whether the process that has a pid now is the one that was recorded with it. */
  compareStartTimes(recorded: number, seen: number): Verdict;
  /** True only if the scope is of this very machine, before it last started. */
  isEarlierBoot(scope: PidScope): boolean;
}

/** `ps` gives an age in whole seconds, and takes a moment to answer. */
export const START_TIME_TOLERANCE_MS = 2000;

/** The process table where there is no `/proc`. It knows no boots, namespaces or zombies. */
export function openPortableTable(): ProcessTable {
  return {
    here: { host: hostname(), boot: '', pidNamespace: '' },
    async find(pid) {
      try {
        const pidusage = loadPackage('pidusage');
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

/** The kernel gives the namespace of the machine itself this number on every boot. */
const MACHINE_PID_NAMESPACE = 'pid:[4026531836]';

/** Linux's process table, or `undefined` where there is no `/proc` that shows this process. */
export function openProcTable(root = '/'): ProcessTable | undefined {
  const read = (path: string) => bestEffort(() => readFileSync(join(root, path), 'utf8').trim());
  const readLink = (path: string) => bestEffort(() => readlinkSync(join(root, path)));

  const bootId = read('proc/sys/kernel/random/boot_id');
  const self = readLink('proc/self');
  if (!bootId || !self) return undefined;
  // A /proc that was mounted for another namespace lists other processes under our numbers.
  const listsOurPids = self === String(process.pid);

  const machine = fingerprint(read('etc/machine-id') || read('var/lib/dbus/machine-id'));
  const here = {
    host: hostname(),
    boot: `${machine}/${bootId}`,
    pidNamespace: readLink('proc/self/ns/pid') ?? '',
  };

  return {
    here,
    find: async (pid) => (listsOurPids ? parseStat(read(`proc/${pid}/stat`)) : undefined),
    // Clock ticks since boot are exact, whatever the wall clock does.
    compareStartTimes: (recorded, seen) => (recorded === seen ? 'alive' : 'gone'),
    // Machines can share a name, and containers on different machines can share the id in their image too.
    isEarlierBoot: ({ host, boot, pidNamespace }) =>
      machine !== '' &&
      host === here.host &&
      boot !== here.boot &&
      boot.startsWith(`${machine}/`) &&
      pidNamespace === MACHINE_PID_NAMESPACE &&
      here.pidNamespace === MACHINE_PID_NAMESPACE,
  };
}

/** A machine id is confidential, so only a keyed hash of it is stored. */
function fingerprint(machineId: string | undefined): string {
  if (!machineId || !/^[0-9a-f]{32}$/.test(machineId)) return '';
  return createHmac('sha256', machineId).update('handraise').digest('hex').slice(0, 12);
}

export function parseStat(stat: string | undefined): ProcessEntry | undefined {
  if (!stat) return undefined;
  const field = fieldsOf(stat);
  const [state, threads, startTime] = [field(3), Number(field(20)), Number(field(22))];
  if (!Number.isInteger(startTime)) return undefined;
  // The state is the first thread's, and the others can outlive it.
  return { startTime, zombie: (state === 'Z' || state === 'X') && threads <= 1 };
}

/** Linux counts in hundredths of a second here, whatever its timer's rate. */
const TICK_MS = 10;

export function parseCpu(stat: string): { parent: number; ownMs: number; childrenMs: number } {
  const field = fieldsOf(stat);
  const ms = (user: number, system: number) => (Number(field(user)) + Number(field(system))) * TICK_MS;
  return { parent: Number(field(4)), ownMs: ms(14, 15), childrenMs: ms(16, 17) };
}

export const parseGroup = (stat: string): number => Number(fieldsOf(stat)(5));

/** False for a kernel thread, a process that is gone, and a loaded program that was given no variables. */
export function mayHaveEnvironment(stat: string): boolean {
  const field = fieldsOf(stat);
  const [memoryBytes, codeStart, environmentStart, environmentEnd] = [23, 26, 50, 51].map(field);
  return Number(memoryBytes) > 0 && (codeStart === '0' || environmentStart !== environmentEnd);
}

function fieldsOf(stat: string): (number: number) => string | undefined {
  // Field 2 is the name in parentheses, and may itself hold spaces and parentheses.
  const afterName = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return (number) => afterName[number - 3];
}
