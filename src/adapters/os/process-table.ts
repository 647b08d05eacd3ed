import type { ProcessIdentity, Verdict } from '../../machines/owner.js';

/** The part of an identity that says among which processes its pid counts. */
export type Place = Pick<ProcessIdentity, 'host' | 'boot' | 'pidNamespace'>;

export interface ProcessEntry {
  startTime: number;
  /** It has ended, and stays listed only until its parent collects it. */
  zombie: boolean;
}

/** One system's way to look at its processes. Nothing here throws or rejects. */
export interface ProcessTable {
  readonly here: Place;
  /** `undefined` proves nothing: the process may have ended, or be hidden from this user. */
  find(pid: number): Promise<ProcessEntry | undefined>;
  /** What the start time that is seen now says of the process that was recorded with the same pid. */
  compareStartTimes(recorded: number, seen: number): Verdict;
  /** True only if that place was this very machine, before it last started. */
  isEarlierBoot(place: Place): boolean;
}
