import type { Handraise, ImportResult } from '../../index.js';
import { storeOf, withoutPassword } from '../../internal.js';
import { counted } from '../../text/counts.js';
import { onStopSignal, Refusal } from '../exit.js';
import type { Invocation } from '../invocation.js';

// What export and import share with backup and recover.

export const countActivities = (number: number): string => counted(number, 'activity', 'activities');

/** Empty if nothing was under way. */
export function describeEnded(ended: Omit<ImportResult, 'actors' | 'events'>): string {
  const { unknownCalls, lostAttempts, lostJobs, restartedActivities } = ended;
  return [
    unknownCalls > 0 && `${counted(unknownCalls, 'call')}, now unknown`,
    lostAttempts > 0 && `${counted(lostAttempts, 'attempt')}, now lost`,
    lostJobs > 0 && `${counted(lostJobs, 'job')}, now lost`,
    restartedActivities > 0 && `${countActivities(restartedActivities)}, which will start again here`,
  ]
    .filter(Boolean)
    .join('; ');
}

/** An unused store is most likely the wrong one. Its empty copy would pass for a good one, or take one's place. */
export async function requireUsed({ hr, location }: Invocation, verb: string): Promise<void> {
  if ((await hr.lastSeq()) > 0) return;
  throw new Refusal(
    `The store at ${withoutPassword(storeOf(location))} has never been used, so there is nothing to ${verb}.`,
    [`Check --home, --store and their variables: they must name the store to ${verb}.`],
  );
}

/** Gives nothing if a signal stops the copy. That closes the runtime, which removes the partial file. */
export async function untilStopped<T>(hr: Handraise, copy: () => Promise<T>): Promise<T | undefined> {
  let isStopped = false;
  const releaseSignals = onStopSignal(() => {
    isStopped = true;
    releaseSignals();
    void hr.close();
  });
  try {
    return await copy();
  } catch (error) {
    if (isStopped) return undefined;
    throw error;
  } finally {
    releaseSignals();
  }
}
