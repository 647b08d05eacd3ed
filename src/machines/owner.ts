import type { parseOwner } from './owner-schema.js';

/** Who holds something. Every later act on it must show the token. */
export interface Owner extends ReturnType<typeof parseOwner> {}

/** Enough to tell one process from every other, including a later one with the same pid. */
export type ProcessIdentity = Owner['processes'][number];

/** The start time of a process that was hidden when it was identified. It matches nothing. */
export const UNSEEN = -1;

export function isSameProcess(a: ProcessIdentity | undefined, b: ProcessIdentity | undefined): boolean {
  if (!a || !b || a.startTime === UNSEEN) return false;
  return (['host', 'boot', 'pidNamespace', 'pid', 'startTime'] as const).every((part) => a[part] === b[part]);
}

/** `unknown` means that there is no way to tell from here, so the lease decides. */
export type Verdict = 'alive' | 'gone' | 'unknown';

/** What a runtime found when it looked for an owner's processes. */
export interface Probe {
  owner: Owner;
  verdict: Verdict;
}

export type OwnerProbed = { type: 'ownerProbed' } & Probe;

/** The actor has been copied, by an import or a restore. What its owner has reported since is not here. */
export type Imported = { type: 'imported' };

/** A probe runs outside the write lock, so the owner may have been replaced, or gained a process, since. */
export function verdictOn(owner: Owner | undefined, probe: Probe | undefined): Verdict | undefined {
  if (!owner || owner.token !== probe?.owner.token) return undefined;
  return owner.processes.length <= probe.owner.processes.length ? probe.verdict : undefined;
}
