import type { ConchHolder, ConchWaiter, Handraise } from '../../index.js';
import { timeLeft } from '../../text/describe.js';
import { note } from '../output/print.js';

const HOLDER_PHRASES: Record<ConchHolder['state'], string> = {
  granted: 'has been given the floor',
  active: 'has the floor',
  held: 'keeps the floor between utterances',
  awaitingHuman: 'awaits a human',
};

/** Who has the floor and why, as a sentence. */
export function describeHolder({ session, state, pid, outside, prompts, expiresAt }: ConchHolder): string {
  const origin = [outside, pid && `pid ${pid}`].filter(Boolean).join(', ');
  const question = prompts ? ` on prompt ${prompts.join(', ')}` : '';
  // The deadline for taking the floor, or of a lease, says nothing of how long the holder will speak.
  const isSilent = state === 'held' || state === 'awaitingHuman';
  const left = expiresAt && isSilent ? `, ${timeLeft({ expiresAt }, Date.now())} left` : '';
  return `${session}${origin && ` (${origin})`} ${HOLDER_PHRASES[state]}${question}${left}.`;
}

/**
 * While a waiter is in line, says whom it waits for: once for each turn, and again if that turn stops for a
 * human. Returns the way to stop.
 */
export function reportQueuePosition(
  hr: Handraise,
  name: string,
  isOurs: (waiter: ConchWaiter) => boolean,
  onQueued?: () => void,
): () => void {
  const conch = hr.conch(name);
  let lastReported: string | undefined;

  async function report(): Promise<void> {
    const { holder, queue } = await conch.status();
    const ahead = queue.findIndex(isOurs);
    if (changes.closed || !holder || ahead === -1) return;
    const current = JSON.stringify([holder.session, holder.turn, holder.state === 'awaitingHuman']);
    if (current === lastReported) return;
    lastReported = current;
    onQueued?.();
    const place = ahead === 0 ? 'next in line' : `number ${ahead + 1} in line`;
    note(`Queued for the conch "${name}", ${place}: ${describeHolder(holder)}`);
  }

  // The wait itself meets any fault of the store, and reports it.
  const ignore = () => {};
  const refresh = () => void report().catch(ignore);
  const changes = hr.events({ kind: 'conch', id: name }).subscribe({ next: refresh, error: ignore });
  refresh();
  return () => changes.unsubscribe();
}
