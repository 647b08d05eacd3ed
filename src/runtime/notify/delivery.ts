import { anyAborted } from '../../base/abort.js';
import { toError } from '../../base/error.js';
import { WaitLimit } from '../../base/wait-limit.js';
import { MOST_TRIES, TIME_LIMIT_MS, type NotificationSubject } from '../../machines/notification/machine.js';
import type { Context } from '../context.js';
import type { ActorReader } from '../engine/actor-reader.js';
import { Lease, newOwner } from '../engine/lease.js';
import { findInboxEntry, type InboxEntry } from '../inbox.js';
import { composeMessage, type InboxNotification } from './message.js';
import { notificationId, notificationKind } from './notification-kind.js';

const JOURNALLED_CHARACTERS = 500;

/** To throw or reject is to fail the try. `signal` aborts at the time limit, or when the notifier has stopped. */
export type NotifyHandler = (notification: InboxNotification, context: { signal: AbortSignal }) => unknown;

/** @internal */
export interface Sender extends Context {
  handler: NotifyHandler;
  /** When any of these aborts, a try is cut short and left for another process. */
  leaving: readonly AbortSignal[];
}

/** An actor for which something may be due: an inbox item, or a notification that is to be tried again. */
export interface Candidate {
  kind: NotificationSubject['kind'] | 'notification';
  id: string;
}

/** @internal Makes one try, if one is due and this process wins the claim. */
export async function deliver(sender: Sender, candidate: Candidate): Promise<void> {
  const { engine } = sender;
  const about = await dueSubject(await engine.read(), candidate);
  if (!about) return;

  const id = notificationId(about);
  const owner = await newOwner(engine);
  const entry = await engine.execute(
    async (tx) => {
      const [current, stored] = [await findInboxEntry(tx, about), await tx.get(notificationKind, id)];
      const claim = { type: 'claim', sender: owner, occurrence: current?.occurrence } as const;
      const { receipt } = await (stored
        ? tx.send(stored, claim)
        : tx.create(notificationKind, { id, input: about }, claim));
      return receipt && current;
    },
    { waitLimit: WaitLimit.of(engine.clock, {}).orUntil(sender.leaving) },
  );
  if (!entry) return;

  // A try ends at its time limit, which is half the lease, so nothing is renewed and nobody is cut off.
  const lease = new Lease(sender, { kind: notificationKind, id });
  const outcome = await tryOnce(sender, id, entry);
  const { token } = owner;
  if (!(outcome instanceof Error)) {
    await lease.report({ type: outcome, token });
    return;
  }

  const [reason = ''] = outcome.message.slice(0, JOURNALLED_CHARACTERS).split('\n', 1);
  const sent = await lease.report({ type: 'fail', token, reason });
  // Warnings that are alike are given once, so only the last names the item.
  const what = sent?.actor.snapshot.hasTag('finished')
    ? `Gave up notifying of ${about.kind} ${about.id} after ${MOST_TRIES} tries.`
    : 'A notification failed, and will be tried again.';
  engine.warn(new Error(`${what} ${outcome.message.replaceAll('\n', ' ')}`, { cause: outcome }));
}

/** Asked without the write lock, which most candidates are not worth. */
async function dueSubject(
  reader: ActorReader,
  { kind, id }: Candidate,
): Promise<NotificationSubject | undefined> {
  if (kind === 'notification') {
    const snapshot = (await reader.get(notificationKind, id))?.snapshot;
    return snapshot?.hasTag('claimable') ? snapshot.context.about : undefined;
  }
  const entry = await findInboxEntry(reader, { kind, id });
  const about = entry && { kind, id, occurrence: entry.occurrence };
  return about && !(await reader.get(notificationKind, notificationId(about))) ? about : undefined;
}

/** Ends on time, whether or not the handler heeds its signal. */
async function tryOnce(
  { engine, messenger, handler, leaving }: Sender,
  id: string,
  entry: InboxEntry,
): Promise<'succeed' | 'release' | Error> {
  const cutShort = new AbortController();
  const { signal } = cutShort;
  const send = async () => {
    const message = await composeMessage(messenger, id, await entry.view(await engine.read()));
    signal.throwIfAborted();
    await handler(message, { signal });
    return 'succeed' as const;
  };
  const waitLimit = WaitLimit.of(engine.clock, { wait: TIME_LIMIT_MS }).orUntil(leaving);
  const outcome = await waitLimit.race(send).catch(toError);
  if (outcome) return outcome;
  cutShort.abort();
  return anyAborted(leaving) ? 'release' : new Error(`It did not end within ${TIME_LIMIT_MS / 1000}s.`);
}
