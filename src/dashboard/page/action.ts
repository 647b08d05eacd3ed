import { createAtom } from '@xstate/store';
import { HttpError, pathOf } from '../../client/connection.js';
import { api } from './api.js';

/** One verb of the HTTP API. It names what it acts on, so it cannot reach anything else. */
export interface Action {
  path: string[];
  body?: object;
  /** What to say once it is recorded, such as `Approved`. */
  confirmation: string;
  /** The address to go to once it is recorded. */
  leadsTo?: string;
  /** What these statuses mean for this act, none of them a success. */
  refusals?: Record<string, string | undefined>;
}

export interface Notice {
  text: string;
  isGood: boolean;
}

interface Receipt {
  status: string;
  reason?: string;
  /** What an archive did not remove, and why. */
  kept?: string;
}

export const notice = createAtom<Notice | undefined>(undefined);

const REFUSALS: Record<string, string | undefined> = {
  conflict: 'Too late: it has another answer, or has changed.',
  expired: 'Too late: it has expired. Its asker must ask again.',
  cancelled: 'Too late: it was cancelled.',
  denied: 'Not approved: it is now denied.',
  forbidden: 'Not counted.',
  notFound: 'It is no longer there.',
  running: 'It cannot be settled yet.',
  stale: 'Too late: what you saw is over, and nothing has changed.',
  idle: 'Nobody holds the conch.',
  awaitingHuman: 'Its holder awaits a human, so only clearing it ends the turn.',
};

/** Sends the action, shows a notice of the result, and returns whether it was recorded. */
export async function perform({ path, body = {}, confirmation, refusals }: Action): Promise<boolean> {
  try {
    const { status, reason, kept } = await api.post<Receipt>(pathOf(...path), body);
    const isGood = !refusals?.[status] && ['recorded', 'counted', 'duplicate'].includes(status);
    const success = status === 'counted' ? ['Your vote is counted.', reason].join(' ') : confirmation;
    const refusal = [refusals?.[status] ?? REFUSALS[status] ?? 'Nothing has changed.', reason]
      .filter(Boolean)
      .join(' ');
    if (isGood && kept) notice.set({ isGood: false, text: `Its workspace is kept. ${kept}` });
    else notice.set({ isGood, text: isGood ? success : refusal });
    return isGood;
  } catch (error) {
    const unanswered = 'The server did not answer, so this may not have been recorded.';
    notice.set({ isGood: false, text: error instanceof HttpError ? error.message : unanswered });
    return false;
  }
}
