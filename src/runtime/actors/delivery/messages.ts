import { HandraiseError } from '../../../base/error.js';
import { limits } from '../../../base/limits.js';
import { keyOf } from '../../engine/actor-kind.js';
import type { ActorName, ActorRow } from '../../engine/store.js';
import type { Transaction } from '../../engine/transaction.js';
import {
  activityKind,
  isActivity,
  referenceToActivity,
  type StoredActivity,
} from '../invoked/activity-kind.js';
import { marksWithin, type Packed } from '../steps/packing.js';
import {
  amend,
  nameOf,
  readSaved,
  withTimer,
  type Change,
  type Message,
  type SavedActor,
} from '../steps/saved-actor.js';

/** Takes each message that is posted while it is at work in a transaction. */
export interface Carrier {
  deliver(to: ActorName, message: Message): Promise<void>;
}

/** By `Transaction.batch`. */
export const carriers = new WeakMap<object, Carrier>();

/** For a link, in any process. The message is stored, and is handled in this commit if the machine is here. */
export async function post(tx: Transaction, to: ActorName, message: Message): Promise<void> {
  const carrier = carriers.get(tx.batch);
  if (carrier) return carrier.deliver(to, message);
  const row = await tx.row(to);
  if (!row) return;
  leaveMessage(tx, readSaved(row), message);
  tx.fireSoon(to);
}

/** Stores the message on its receiver's row, as a timer. It never passes an earlier one from the same sender. */
export function leaveMessage(
  tx: Transaction,
  actor: SavedActor,
  message: Message,
  change?: Partial<Change>,
): ActorRow {
  if (actor.saved.status !== 'active') return actor.row;
  const dueAt = Math.max(message.dueAt, lastFromSenderOf(message, actor)?.dueAt ?? 0);
  const timers = withTimer(actor.timers, { sentAt: message.dueAt, ...message, dueAt });
  const detail = { waiting: message.event.type, sender: message.from };
  return amend(tx, actor, { timers }, { event: 'handraise.post', detail, ...change });
}

/** A listener's runner hands it over. Other logic takes no events, as in XState. */
export async function mail(
  tx: Transaction,
  activity: StoredActivity,
  { event, marks, from }: Message,
): Promise<void> {
  const note = { waiting: event.type, ...journalled({ event, from }) };
  await tx.send(activity, { type: 'mail', text: JSON.stringify({ event, marks }), note });
  const { parent, reportsSnapshots } = activity.snapshot.context.work;
  if (!reportsSnapshots || activity.snapshot.hasTag('finished')) return;
  await post(tx, parent, snapshotNews(referenceToActivity(activity), await tx.json(activity, 'data'), tx.at));
}

export const isSameSender = (one: Message, other: Message): boolean =>
  one.from !== undefined && other.from !== undefined && keyOf(one.from) === keyOf(other.from);

const lastFromSenderOf = (message: Message, { timers }: SavedActor) =>
  timers.findLast((other) => isSameSender(message, other));

/** The time of an event from outside. It is later than `at` only if the wall clock has gone back while another waits. */
export function behindEvents({ timers }: SavedActor, at: number): number {
  const last = timers.findLast(({ from, sentAt, failures }) => !from && sentAt !== undefined && !failures);
  return Math.max(at, last?.dueAt ?? at);
}

/** Whether something that waits on the row must be handled first. */
export function mustWait(message: Message, actor: SavedActor): boolean {
  const isEarlier = ({ dueAt, from }: Message) =>
    dueAt < message.dueAt || (dueAt === message.dueAt && from !== undefined);
  return actor.timers.some(isEarlier) || lastFromSenderOf(message, actor) !== undefined;
}

/** A child's word that it is done or has failed. */
export function endingOf(
  child: ActorName & { name: string },
  news: 'done' | 'error',
  { output, error, lostOutput, marks }: Packed<{ output?: unknown; error?: unknown; lostOutput?: string }>,
  at: number,
): Message {
  const type = `xstate.${news}.actor.${child.name}`;
  return {
    id: '',
    dueAt: at,
    event: news === 'done' ? { type, output, lostOutput } : { type, error },
    marks: marksWithin(marks, news === 'done' ? 'output' : 'error')?.map(({ path, to }) => ({
      path: ['event', ...path],
      to,
    })),
    from: nameOf(child),
    news,
  };
}

/** A child's word for `onSnapshot`. The snapshot is in its stored form, with marks of its own. */
export function snapshotNews(child: ActorName & { name: string }, snapshot: unknown, at: number): Message {
  const event = { type: `xstate.snapshot.${child.name}`, snapshot };
  return { id: '', dueAt: at, event, from: nameOf(child), news: 'snapshot' };
}

export function noSuchActor({ kind, id }: ActorName): HandraiseError {
  return new HandraiseError(
    'invalid_argument',
    `Cannot send to ${kind} ${id}: there is no such actor. It has been removed, or has yet to be made with \`actors.get\`.`,
  );
}

/** No message is shorter than this, so a short row needs no counting. */
const LEAST_MESSAGE_CHARACTERS = 20;

/** Refuses a message that could only be lost. A child that has been pruned had ended, and needs none. */
export async function checkReceiver(tx: Transaction, to: ActorName): Promise<void> {
  const row = await tx.row(to);
  if (!row && !isActivity(to) && !to.kind.includes('/')) throw noSuchActor(to);
  const size = (isActivity(to) ? row?.snapshot.length : row?.timers.length) ?? 0;
  if (!row || size < limits.messagesPerActor * LEAST_MESSAGE_CHARACTERS) return;
  const waiting = isActivity(to)
    ? (await tx.decode(activityKind, row)).snapshot.context.mail
    : readSaved(row).timers;
  if (waiting.length < limits.messagesPerActor && size < limits.messageBytesPerActor) return;
  throw new HandraiseError(
    'limit_exceeded',
    `The limit is ${limits.messagesPerActor.toLocaleString('en')} waiting messages for an actor, or ` +
      `${limits.messageBytesPerActor / 2 ** 20} MiB of them, and ${to.kind} ${to.id} has that many. Start a process that has its machine.`,
  );
}

/** What the journal keeps of an event, besides its type. */
export function journalled({ event, from, news }: Pick<Message, 'event' | 'from' | 'news'>): object {
  // A child's snapshot is that child's to tell of.
  if (news === 'snapshot') return { sender: from };
  const { type: _, ...payload }: { type: string } = event;
  const text = JSON.stringify(payload);
  const bytes = Buffer.byteLength(text);
  return {
    sender: from,
    ...(bytes > limits.journalledBytes ? { payloadBytes: bytes } : text !== '{}' && { payload }),
  };
}
