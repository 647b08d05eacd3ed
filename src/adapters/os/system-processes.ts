import { isSameProcess, UNSEEN, type ProcessIdentity, type Verdict } from '../../machines/owner.js';
import type { Processes } from '../../runtime/engine/processes.js';
import { openPortableTable, openProcTable, type PidScope, type ProcessTable } from './process-table.js';
import { codeOf } from './system-calls.js';

export const systemProcesses: Processes = createProcesses(() => openProcTable() ?? openPortableTable());

/** The table is opened at first use, so that importing the package reads nothing. */
export function createProcesses(openTable: () => ProcessTable): Processes {
  let opened: ProcessTable | undefined;
  let self: Promise<ProcessIdentity> | undefined;
  const table = () => (opened ??= openTable());
  const identityOf = (pid: number, startTime = UNSEEN) => ({ ...table().here, pid, startTime });

  async function identify(pid: number): Promise<ProcessIdentity | undefined> {
    if (!isPid(pid)) return undefined;
    const entry = await table().find(pid);
    const ended = entry ? entry.zombie : !exists(pid);
    return ended ? undefined : identityOf(pid, entry?.startTime);
  }

  async function probe(recorded: ProcessIdentity): Promise<Verdict> {
    if (!isSameScope(recorded, table().here)) return table().isEarlierBoot(recorded) ? 'gone' : 'unknown';
    if (!isPid(recorded.pid)) return 'unknown';
    // A pool probes each of its own jobs every second, and needs no look at the system for that.
    if (isSameProcess(recorded, await self)) return 'alive';
    const seen = await identify(recorded.pid);
    if (!seen) return 'gone';
    if (recorded.startTime === UNSEEN || seen.startTime === UNSEEN) return 'unknown';
    return table().compareStartTimes(recorded.startTime, seen.startTime);
  }

  return {
    self: () => (self ??= identify(process.pid).then((identity) => identity ?? identityOf(process.pid))),
    identify,
    probe,
  };
}

function isSameScope(a: PidScope, b: PidScope): boolean {
  return a.host === b.host && a.boot === b.boot && a.pidNamespace === b.pidNamespace;
}

/** To `kill`, zero and the negative numbers mean whole groups. */
function isPid(pid: number): boolean {
  return Number.isInteger(pid) && pid > 0 && pid < 2 ** 31;
}

/** Signal 0 is never delivered. Another user's hidden process refuses it, which shows that it exists. */
function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) !== 'ESRCH';
  }
}
