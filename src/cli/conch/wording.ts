import type { ConchHolder, ConchWaiter } from '../../index.js';
import { timeLeft } from '../../text/describe.js';

const DOINGS: Record<ConchHolder['state'], string> = {
  granted: 'has been given the floor',
  active: 'has the floor',
  held: 'keeps the floor between utterances',
  awaitingHuman: 'awaits a human',
};

/** Who has the floor and why, as a sentence. */
export function describeHolder({ session, state, pid, outside, prompts, expiresAt }: ConchHolder): string {
  const origin = [outside, pid && `pid ${pid}`].filter(Boolean).join(', ');
  const question = prompts ? ` on prompt ${prompts.join(', ')}` : '';
  // The deadline of a grant or a lease says nothing of how long the holder will speak.
  const isSilent = state === 'held' || state === 'awaitingHuman';
  const left = expiresAt && isSilent ? `, ${timeLeft({ expiresAt }, Date.now())} left` : '';
  return `${session}${origin && ` (${origin})`} ${DOINGS[state]}${question}${left}.`;
}

export function describeWaiter({ ticket, session }: ConchWaiter): string {
  return `${ticket}  ${session}`;
}
