import type { Owner, Probe, ProcessIdentity, Verdict } from '../../machines/owner.js';

/** The port for telling processes apart. It is never called under the write lock, and never rejects. */
export interface Processes {
  /** This process. */
  self(): Promise<ProcessIdentity>;
  /** A process on this host, or `undefined` if it has already ended. */
  identify(pid: number): Promise<ProcessIdentity | undefined>;
  /**
   * `gone` only when it is certain: dead, a zombie, a reused pid, or an earlier boot of this host.
   * `alive` only when it is the same process. Anything else is `unknown`.
   */
  probe(identity: ProcessIdentity): Promise<Verdict>;
}

/** An owner is alive while any of its processes is, and gone only when all of them are. */
export async function probe(processes: Processes, owner: Owner): Promise<Probe> {
  // A remote owner names no process.
  if (owner.processes.length === 0) return { owner, verdict: 'unknown' };
  const verdicts = await Promise.all(owner.processes.map((identity) => processes.probe(identity)));
  const verdict = (['alive', 'unknown'] as const).find((wanted) => verdicts.includes(wanted)) ?? 'gone';
  return { owner, verdict };
}

/** Many owners may be one process, as a conch's waiters often are. It is looked at once. */
export function probeAll(processes: Processes, owners: readonly Owner[]): Promise<Probe[]> {
  const probes = new Map<string, Promise<Probe>>();
  return Promise.all(
    owners.map(async (owner) => {
      const key = JSON.stringify(owner.processes);
      const shared = probes.get(key) ?? probe(processes, owner);
      probes.set(key, shared);
      return { owner, verdict: (await shared).verdict };
    }),
  );
}
