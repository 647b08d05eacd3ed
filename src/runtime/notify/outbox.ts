import type { Subscription } from 'rxjs';
import { WaitLimit } from '../../base/wait-limit.js';
import { ActivityPool } from '../activities/activity-pool.js';
import type { Context } from '../context.js';
import { actorKey, type ActorKind } from '../engine/actor-kind.js';
import { ifGaveUp } from '../engine/stall.js';
import type { JournalRow } from '../engine/store.js';
import { inboxChanges, inboxKinds } from '../inbox.js';
import { CLAIMABLE_STATES, deliver, type Candidate, type Destination, type Sender } from './delivery.js';
import { channelOfNotification, notificationKind } from './notification-kind.js';

const GRACE_MS = 3000;

const sources: { name: Candidate['kind']; kind: ActorKind; states: string[] }[] = [
  { name: 'notification', kind: notificationKind, states: CLAIMABLE_STATES },
  ...inboxKinds,
];

/**
 * The notifications of one destination, as activities. It tells a pool what may be due, from one search of the
 * store and then from the journal.
 */
export class Outbox {
  readonly #sender: Sender;
  readonly #leaving = new AbortController();
  readonly #pool: ActivityPool;
  #following: Subscription | undefined;
  #stopped: Promise<void> | undefined;

  constructor(context: Context, destination: Destination) {
    const leaving = [this.#leaving.signal, context.closing];
    this.#sender = { destination, leaving, ...context };
    this.#pool = new ActivityPool(context, {
      concurrency: destination.concurrency,
      search: () => this.#search(),
      run: (name) => deliver(this.#sender, candidateNamed(name)),
      until: leaving,
    });
    this.#pool.search();
  }

  /** Gives what is due three seconds to go out. It never rejects. */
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
      const ids = await (await engine.read()).view(kind, { states }, async ({ id }) => id);
      found.push(
        ids.filter((id) => name !== 'notification' || this.#isOurs(id)).map((id) => actorKey(name, id)),
      );
    }
    return found.flat();
  }

  #follow(after: number): Subscription {
    const noteDue = ({ kind, id, to }: JournalRow) => {
      if (kind === notificationKind.machine.id && CLAIMABLE_STATES.includes(to) && this.#isOurs(id))
        this.#pool.offer(actorKey(kind, id));
    };
    return inboxChanges(this.#sender.engine, after, noteDue).subscribe({
      next: ({ kind, id }) => this.#pool.offer(actorKey(kind, id)),
      error: (error) => this.#pool.recoverFrom(error),
    });
  }

  #isOurs(notification: string): boolean {
    return channelOfNotification(notification) === this.#sender.destination.channel;
  }
}

function candidateNamed(key: string): Candidate {
  const kind = sources.find(({ name }) => key.startsWith(actorKey(name, '')))?.name ?? 'notification';
  return { kind, id: key.slice(actorKey(kind, '').length) };
}
