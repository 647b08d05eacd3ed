import type { Owner, Probe } from '../../machines/owner.js';
import type { Processes } from './processes.js';

/** An owner is alive while any of its processes is, and gone only when all of them are. */
export async function probe(processes: Processes, owner: Owner): Promise<Probe> {
  // One that acts from afar has named none.
  if (owner.processes.length === 0) return { owner, verdict: 'unknown' };
  const verdicts = await Promise.all(owner.processes.map((identity) => processes.probe(identity)));
  const verdict = (['alive', 'unknown'] as const).find((wanted) => verdicts.includes(wanted)) ?? 'gone';
  return { owner, verdict };
}
