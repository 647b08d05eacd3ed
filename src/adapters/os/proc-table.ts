import { createHmac } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { bestEffort } from './best-effort.js';
import type { ProcessEntry, ProcessTable } from './process-table.js';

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
