import { randomUUID } from 'node:crypto';
import { MOST_TRIES, TIME_LIMIT_MS, type NotificationSubject } from '../../machines/notification.js';
import type { Config } from '../config.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { Engine } from '../engine/engine.js';
import type { Unstamped } from '../engine/transaction.js';
import { toError } from '../error.js';
import { onAbort } from '../on-abort.js';
import { untilCommitted } from '../until-committed.js';
import { composeMessage, type InboxNotification } from './message.js';
import type { Messenger } from './messenger.js';
import { notificationId, notificationKind } from './notification-kind.js';
import { currentStay, type Stay } from './stay.js';

const JOURNALLED_CHARACTERS = 500;

/** @internal */
export interface NotifyServices {
  engine: Engine;
  config: Config;
  messenger: Messenger;
  closing: AbortSignal;
}

/** To throw or reject is to fail the try. `signal` aborts at the time limit, or when the notifier has stopped. */
export type NotifyHandler = (notification: InboxNotification, context: { signal: AbortSignal }) => unknown;

/** @internal */
export interface Courier extends NotifyServices {
  handler: NotifyHandler;
  /** When any of these aborts, a try is cut short and left for another process. */
  leaving: readonly AbortSignal[];
}

/** An actor for which something may be due: an inbox item, or a notification that is to be tried again. */
export interface Lead {
  kind: NotificationSubject['kind'] | 'notification';
  id: string;
}

type Report = Unstamped<typeof notificationKind.machine>;

/** @internal Makes one try, if one is due and this process wins the claim. */
export async function deliver(courier: Courier, lead: Lead): Promise<void> {
  const { engine } = courier;
  const about = await dueSubject(await engine.read(), lead);
  if (!about) return;

  const id = notificationId(about);
  const sender = { token: randomUUID(), processes: [await engine.processes.self()] };
  const stay = await engine.execute(async (tx) => {
    const [current, stored] = [await currentStay(tx, about), await tx.get(notificationKind, id)];
    const claim = { type: 'claim', sender, occurrence: current?.occurrence } as const;
    const { receipt } = await (stored
      ? tx.send(stored, claim)
      : tx.create(notificationKind, { id, input: about }, claim));
    return receipt && current;
  });
  if (!stay) return;

  const report = (event: Report) =>
    untilCommitted(courier, () => engine.report({ kind: notificationKind, id }, event));
  const { token } = sender;
  const outcome = await tryOnce(courier, id, stay);
  if (!(outcome instanceof Error)) {
    await report({ type: outcome, token });
    return;
  }

  const [reason = ''] = outcome.message.slice(0, JOURNALLED_CHARACTERS).split('\n', 1);
  const sent = await report({ type: 'fail', token, reason });
  // Warnings that are alike are given once, so only the last names the item.
  const what = sent?.actor.snapshot.hasTag('finished')
    ? `Gave up notifying of ${about.kind} ${about.id} after ${MOST_TRIES} tries.`
    : 'A notification failed, and will be tried again.';
  engine.warn(new Error(`${what} ${outcome.message.replaceAll('\n', ' ')}`, { cause: outcome }));
}

/** Asked without the write lock, which most leads are not worth. */
async function dueSubject(reader: ActorReader, { kind, id }: Lead): Promise<NotificationSubject | undefined> {
  if (kind === 'notification') {
    const snapshot = (await reader.get(notificationKind, id))?.snapshot;
    return snapshot?.hasTag('claimable') ? snapshot.context.about : undefined;
  }
  const stay = await currentStay(reader, { kind, id });
  const about = stay && { kind, id, occurrence: stay.occurrence };
  return about && !(await reader.get(notificationKind, notificationId(about))) ? about : undefined;
}

/** Ends on time, whether or not the handler heeds its signal. */
function tryOnce(courier: Courier, id: string, stay: Stay): Promise<'succeed' | 'release' | Error> {
  const { engine, messenger, handler, leaving } = courier;
  const cutting = new AbortController();
  const { signal } = cutting;
  const send = async () => {
    const message = await composeMessage(messenger, id, await stay.view(await engine.read()));
    signal.throwIfAborted();
    await handler(message, { signal });
    return 'succeed' as const;
  };
  const stops: (() => void)[] = [];
  return new Promise<'succeed' | 'release' | Error>((resolve) => {
    if (leaving.some(({ aborted }) => aborted)) return resolve('release');
    const cut = (outcome: 'release' | Error) => {
      resolve(outcome);
      cutting.abort();
    };
    stops.push(
      onAbort(leaving, () => cut('release')),
      engine.clock.after(TIME_LIMIT_MS, () =>
        cut(new Error(`It did not end within ${TIME_LIMIT_MS / 1000}s.`)),
      ),
    );
    void send().catch(toError).then(resolve);
  }).finally(() => stops.forEach((stop) => stop()));
}
