import type { Subscription } from 'rxjs';
import * as z from 'zod';
import { functionArgument, parseArgument } from '../../base/arguments.js';
import { closedError } from '../../base/error.js';
import { WaitLimit } from '../../base/wait-limit.js';
import { ActivityPool } from '../activities/activity-pool.js';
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
const GRACE_MS = 3000;

const DUE_STATES = statesTagged(notificationKind.machine, 'claimable');

const sources: { name: Candidate['kind']; kind: ActorKind; states: string[] }[] = [
  { name: 'notification', kind: notificationKind, states: DUE_STATES },
  ...inboxKinds,
];

/** Notifications as activities: it tells a pool what may be due, from one search of the store and then from the journal. */
class Outbox {
  readonly #sender: Sender;
  readonly #leaving = new AbortController();
  readonly #pool: ActivityPool;
  #following: Subscription | undefined;
  #stopped: Promise<void> | undefined;

  constructor(context: Context, handler: NotifyHandler) {
    const leaving = [this.#leaving.signal, context.closing];
    this.#sender = { handler, leaving, ...context };
    this.#pool = new ActivityPool(context, {
      concurrency: CONCURRENCY,
      search: () => this.#search(),
      run: (name) => deliver(this.#sender, candidateNamed(name)),
      until: leaving,
    });
    this.#pool.search();
  }

  stop(): Promise<void> {
    return (this.#stopped ??= this.#finish());
  }

  async #finish(): Promise<void> {
    const { engine, leaving } = this.#sender;
    this.#following?.unsubscribe();
    const cancelGrace = engine.clock.after(GRACE_MS, () => this.#leaving.abort());
    // The journal may not have brought the last news yet, such as the review with which a board drained.
    await engine.within(WaitLimit.of(engine.clock, {}).orUntil(leaving), this.#pool.finish()).catch(ifGaveUp);
    cancelGrace();
  }

  async #search(): Promise<string[]> {
    const { engine } = this.#sender;
    // From before the search, so that nothing falls between the two.
    const head = await engine.journalHead();
    if (!this.#stopped && this.#following?.closed !== false) this.#following = this.#follow(head);
    const found: string[][] = [];
    for (const { name, kind, states } of sources) {
      await engine.probeOwners(kind);
      found.push(await (await engine.read()).view(kind, { states }, async ({ id }) => actorKey(name, id)));
    }
    return found.flat();
  }

  #follow(after: number): Subscription {
    const noteRetry = ({ kind, id, to }: JournalRow) => {
      if (kind === notificationKind.machine.id && DUE_STATES.includes(to))
        this.#pool.offer(actorKey(kind, id));
    };
    return inboxChanges(this.#sender.engine, after, noteRetry).subscribe({
      next: ({ kind, id, isWaiting }) => isWaiting && this.#pool.offer(actorKey(kind, id)),
      error: (error) => this.#pool.recoverFrom(error),
    });
  }
}

function candidateNamed(key: string): Candidate {
  const kind = sources.find(({ name }) => key.startsWith(actorKey(name, '')))?.name ?? 'notification';
  return { kind, id: key.slice(actorKey(kind, '').length) };
}
