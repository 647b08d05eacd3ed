import { anyAborted } from '../../base/abort.js';
import { recognizeAcrossCopies } from '../../base/copies.js';
import { toError } from '../../base/error.js';
import { WaitLimit } from '../../base/wait-limit.js';
import {
  TIME_LIMIT_MS,
  type NotificationContext,
  type NotificationSubject,
} from '../../machines/notification/machine.js';
import type { Audience } from '../config/channels.js';
import type { Context } from '../context.js';
import { actorKey, statesTagged } from '../engine/actor-kind.js';
import type { ActorReader } from '../engine/actor-reader.js';
import { Lease, newOwner } from '../engine/lease.js';
import type { Payloads } from '../engine/transaction.js';
import { notificationId, notificationKind, type StoredNotification } from './notification-kind.js';
import { escalationFor, findWaitingItem, isFor, type WaitingItem } from './waiting-item.js';

export const JOURNALLED_CHARACTERS = 500;
export const CLAIMABLE_STATES = statesTagged(notificationKind.machine, 'claimable');

/** What a try leaves in the store. */
interface Delivered {
  message?: NotificationContext['message'];
  payloads?: Payloads;
}

/** Where notifications go: a command, a handler or a chat. */
export interface Destination {
  /** Absent for the notifiers with no name, which share each item between them. */
  channel: string | undefined;
  audience: Audience;
  concurrency: number;
  /** To reject is to fail the try. `item` is absent if it has ended, and the notification's message must say so. */
  send(
    notification: StoredNotification,
    item: WaitingItem | undefined,
    signal: AbortSignal,
  ): Promise<Delivered>;
}

/** A destination asks for a pause. That is no failure, and holds back all else that goes there. */
export class RateLimited extends Error {
  readonly retryAfterMs: number;

  static {
    recognizeAcrossCopies(this, 'RateLimited');
  }

  constructor(who: string, seconds = 1) {
    super(`${who} is limiting this bot's requests.`);
    this.retryAfterMs = 1000 * Math.max(1, seconds);
  }
}

export interface Sender extends Context {
  destination: Destination;
  /** When any of these aborts, a try is cut short and left for another process. */
  leaving: readonly AbortSignal[];
}

/** An actor for which something may be due: an inbox item, or one of its notifications. */
export interface Candidate {
  kind: NotificationSubject['kind'] | 'notification';
  id: string;
}

/** Makes each try that is due, and whose claim this process wins. */
export async function deliver(sender: Sender, candidate: Candidate): Promise<void> {
  for (const about of await dueSubjects(sender, candidate)) await deliverOne(sender, about);
}

/** Asked without the write lock, which most candidates are not worth. */
async function dueSubjects(
  { engine, destination }: Sender,
  { kind, id }: Candidate,
): Promise<NotificationSubject[]> {
  const { channel, audience } = destination;
  const reader = await engine.read();
  const isDue = async ({ snapshot }: StoredNotification) => {
    const { about } = snapshot.context;
    if (about.channel !== channel) return false;
    const sighting = sightingOf(await findFor(reader, audience, about), audience);
    return snapshot.can({ type: 'claim', sender: { token: '', processes: [] }, at: 0, ...sighting });
  };
  const stored =
    kind === 'notification'
      ? [await reader.get(notificationKind, id)]
      : await reader.find(notificationKind, { keys: [actorKey(kind, id)], states: CLAIMABLE_STATES });
  const due: NotificationSubject[] = [];
  for (const one of stored) if (one && (await isDue(one))) due.push(one.snapshot.context.about);
  if (kind === 'notification') return due;

  const item = await findFor(reader, audience, { kind, id });
  if (!item) return due;
  const { edits, escalation } = sightingOf(item, audience);
  const about = { kind, id, occurrence: item.occurrence, edits, escalation, channel };
  return (await reader.get(notificationKind, notificationId(about))) ? due : [...due, about];
}

async function findFor(
  reader: ActorReader,
  audience: Audience,
  about: Pick<NotificationSubject, 'kind' | 'id'>,
) {
  const item = await findWaitingItem(reader, about);
  return item && isFor(audience, item) ? item : undefined;
}

function sightingOf(item: WaitingItem | undefined, audience: Audience) {
  const { occurrence, edits, revision } = item ?? {};
  return { occurrence, edits, revision, escalation: (item && escalationFor(audience, item)) || undefined };
}

async function deliverOne(sender: Sender, about: NotificationSubject): Promise<void> {
  const { engine, destination } = sender;
  const { audience } = destination;
  const id = notificationId(about);
  const owner = await newOwner(engine);
  const won = await engine.execute(
    async (tx) => {
      const [item, stored] = [await findFor(tx, audience, about), await tx.get(notificationKind, id)];
      // The claim stores the item's `changedSeq`.
      if (tx.latestRow(about)) tx.fixNumbers();
      const claim = { type: 'claim', sender: owner, ...sightingOf(item, audience) } as const;
      const { delayMs } = audience;
      const { actor, receipt } = await (stored
        ? tx.send(stored, claim)
        : tx.create(notificationKind, { id, input: about }, delayMs ? { type: 'delay', delayMs } : claim));
      return receipt && { notification: actor, item: actor.snapshot.context.isClosing ? undefined : item };
    },
    { waitLimit: WaitLimit.of(engine.clock, {}).orUntil(sender.leaving) },
  );
  if (!won) return;

  // A try ends at its time limit, which is half the lease, so nothing is renewed and nobody is cut off.
  const lease = new Lease(sender, { kind: notificationKind, id });
  const outcome = await tryOnce(sender, won.notification, won.item);
  const { token } = owner;
  if (outcome === 'left' || outcome instanceof RateLimited) {
    await lease.report({ type: 'release', token });
    if (outcome !== 'left') await pause(sender, outcome.retryAfterMs);
  } else if (outcome instanceof Error) {
    const [reason = ''] = outcome.message.slice(0, JOURNALLED_CHARACTERS).split('\n', 1);
    const sent = await lease.report({ type: 'fail', token, reason });
    engine.warn(failure(sent?.actor ?? won.notification, outcome));
  } else await lease.report({ type: 'succeed', token, message: outcome.message }, outcome.payloads);
}

/** It keeps its place in the pool meanwhile, and a chat has only one. */
function pause({ engine, leaving, draining }: Sender, wait: number): Promise<unknown> {
  return WaitLimit.of(engine.clock, { wait, signal: draining })
    .orUntil(leaving)
    .wait(() => () => {});
}

/** Warnings that are alike are given once, so only the last names the item. */
function failure({ snapshot }: StoredNotification, cause: Error): Error {
  const { about, failures } = snapshot.context;
  const to = about.channel === undefined ? '' : ` to ${about.channel}`;
  const what = snapshot.hasTag('finished')
    ? `Gave up notifying of ${about.kind} ${about.id} after ${failures} tries${to}.`
    : `A notification${to} failed, and will be tried again.`;
  return new Error(`${what} ${cause.message.replaceAll('\n', ' ')}`, { cause });
}

/** Ends on time, whether or not the destination heeds its signal. */
async function tryOnce(
  { engine, destination, leaving }: Sender,
  notification: StoredNotification,
  item: WaitingItem | undefined,
): Promise<Delivered | 'left' | Error> {
  const cutShort = new AbortController();
  const waitLimit = WaitLimit.of(engine.clock, { wait: TIME_LIMIT_MS }).orUntil(leaving);
  const outcome = await waitLimit
    .race(() => destination.send(notification, item, cutShort.signal))
    .catch(toError);
  if (outcome) return outcome;
  cutShort.abort();
  return anyAborted(leaving) ? 'left' : new Error(`It did not end within ${TIME_LIMIT_MS / 1000}s.`);
}
