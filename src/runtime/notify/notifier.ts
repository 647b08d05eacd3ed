import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Subscription } from 'rxjs';
import * as z from 'zod';
import { functionArgument, parseArgument } from '../../base/arguments.js';
import { closedError, hasCode } from '../../base/error.js';
import { WaitLimit } from '../../base/wait-limit.js';
import type { Context } from '../context.js';
import { actorKey, statesTagged, type ActorKind } from '../engine/actor-kind.js';
import { ifGaveUp } from '../engine/stall.js';
import type { JournalRow } from '../engine/store.js';
import { inboxChanges, inboxKinds } from '../inbox.js';
import { deliver, type Candidate, type NotifyHandler, type Sender } from './delivery.js';
import { toStdin } from './message.js';
import { notificationKind } from './notification-kind.js';

export interface NotifyOptions {
  /** Takes the place of the config's command. */
  handler?: NotifyHandler;
}

export interface Notifier extends AsyncDisposable {
  /** Gives what is due three seconds to go out, and leaves the rest to the next notifier. It never rejects. */
  stop(): Promise<void>;
}

const notifyOptions = z.strictObject({ handler: functionArgument.optional() });

/** @internal */
export function startNotifier(context: Context, options: NotifyOptions): Notifier {
  parseArgument(notifyOptions, options, 'options');
  if (context.closing.aborted) throw closedError();
  const handler = options.handler ?? configuredCommand(context);
  const outbox = handler && new Outbox(context, handler);
  const stop = async () => outbox?.stop();
  return { stop, [Symbol.asyncDispose]: stop };
}

function configuredCommand({ config: { notify }, messenger }: Context): NotifyHandler | undefined {
  return notify && ((notification, { signal }) => messenger.run(notify, toStdin(notification), signal));
}

const CONCURRENCY = 4;
/** Past this, news is not queued, and the store is searched again once the queue is empty. */
const MOST_CANDIDATES = 10_000;
const GRACE_MS = 3000;
const AFTER_FAULT_MS = 5000;

const DUE_STATES = statesTagged(notificationKind.machine, 'claimable');

const sources: { name: Candidate['kind']; kind: ActorKind; states: string[] }[] = [
  { name: 'notification', kind: notificationKind, states: DUE_STATES },
  ...inboxKinds,
];

/** Finds what is due, and sends a few at a time. It searches the store once, and then follows the journal. */
class Outbox {
  readonly #sender: Sender;
  readonly #leaving = new AbortController();
  readonly #candidates = new Map<string, Candidate>();
  readonly #running = new Set<Promise<void>>();
  #mustSearch = true;
  #following: Subscription | undefined;
  #cancelRecovery: (() => void) | undefined;
  #stopped: Promise<void> | undefined;

  constructor(context: Context, handler: NotifyHandler) {
    this.#sender = { handler, leaving: [this.#leaving.signal, context.closing], ...context };
    this.#pump();
  }

  stop(): Promise<void> {
    return (this.#stopped ??= this.#finish());
  }

  async #finish(): Promise<void> {
    this.#following?.unsubscribe();
    this.#cancelRecovery?.();
    const cancelGrace = this.#sender.engine.clock.after(GRACE_MS, () => this.#leaving.abort());
    // The journal may not have brought the last news yet, such as the review with which a board drained.
    this.#mustSearch = true;
    this.#pump();
    const { engine, leaving } = this.#sender;
    await engine.within(WaitLimit.of(engine.clock, {}).orUntil(leaving), this.#idle()).catch(ifGaveUp);
    cancelGrace();
  }

  async #idle(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running);
  }

  #pump(): void {
    if (this.#sender.leaving.some(({ aborted }) => aborted)) return;
    for (const [key, candidate] of this.#candidates) {
      if (this.#running.size >= CONCURRENCY) return;
      this.#candidates.delete(key);
      // A long inbox must not hold up the event loop.
      this.#track(nextTurn().then(() => deliver(this.#sender, candidate)));
    }
    if (!this.#mustSearch) return;
    this.#mustSearch = false;
    this.#track(this.#search());
  }

  #track(work: Promise<void>): void {
    const tracked = work
      .catch((error: unknown) => this.#recoverFrom(error))
      .then(() => {
        this.#running.delete(tracked);
        this.#pump();
      });
    this.#running.add(tracked);
  }

  async #search(): Promise<void> {
    const { engine } = this.#sender;
    // From before the search, so that nothing falls between the two.
    const head = await engine.journalHead();
    if (!this.#stopped && this.#following?.closed !== false) this.#following = this.#follow(head);
    for (const { name, kind, states } of sources) {
      await engine.probeOwners(kind);
      const ids = await (await engine.read()).view(kind, { states }, async ({ id }) => id);
      for (const id of ids) this.#candidates.set(actorKey(name, id), { kind: name, id });
    }
  }

  #follow(after: number): Subscription {
    const { engine } = this.#sender;
    const noteRetry = ({ kind, id, to }: JournalRow) => {
      if (kind === notificationKind.machine.id && DUE_STATES.includes(to)) this.#enqueue('notification', id);
    };
    return inboxChanges(engine, after, noteRetry).subscribe({
      next: ({ kind, id, isWaiting }) => isWaiting && this.#enqueue(kind, id),
      error: (error) => this.#recoverFrom(error),
    });
  }

  #enqueue(kind: Candidate['kind'], id: string): void {
    if (this.#candidates.size >= MOST_CANDIDATES) this.#mustSearch = true;
    else this.#candidates.set(actorKey(kind, id), { kind, id });
    this.#pump();
  }

  /** A candidate that met a fault of the store is lost, so the store is searched again a little later. */
  #recoverFrom(error: unknown): void {
    const { engine, closing } = this.#sender;
    engine.warn(error);
    if (this.#stopped || closing.aborted || hasCode(error, 'actor_damaged')) return;
    const searchAgain = () => {
      this.#cancelRecovery = undefined;
      this.#mustSearch = true;
      this.#pump();
    };
    this.#cancelRecovery ??= engine.clock.after(AFTER_FAULT_MS, searchAgain, { background: true });
  }
}
