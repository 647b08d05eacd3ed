import type { ConchWaiter, Handraise } from '../../index.js';
import { note } from '../output.js';
import { describeHolder } from './wording.js';

/**
 * While a waiter is in line, says whom it waits for: once for each turn, and again if that turn stops for a
 * human. Returns the way to stop.
 */
export function narrateWait(
  hr: Handraise,
  name: string,
  isOurs: (waiter: ConchWaiter) => boolean,
  onQueued?: () => void,
): () => void {
  const conch = hr.conch(name);
  let lastTold: string | undefined;

  async function tell(): Promise<void> {
    const { holder, queue } = await conch.status();
    const ahead = queue.findIndex(isOurs);
    if (changes.closed || !holder || ahead === -1) return;
    const news = JSON.stringify([holder.session, holder.turn, holder.state === 'awaitingHuman']);
    if (news === lastTold) return;
    lastTold = news;
    onQueued?.();
    const place = ahead === 0 ? 'next in line' : `number ${ahead + 1} in line`;
    note(`Queued for the conch "${name}", ${place}: ${describeHolder(holder)}`);
  }

  // The wait itself meets any fault of the store, and reports it.
  const ignore = () => {};
  const look = () => void tell().catch(ignore);
  const changes = hr.events({ kind: 'conch', id: name }).subscribe({ next: look, error: ignore });
  look();
  return () => changes.unsubscribe();
}
