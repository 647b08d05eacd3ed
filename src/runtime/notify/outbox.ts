import { AsyncResource } from 'node:async_hooks';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { taskKind } from '../board/task-kind.js';
import { actorKey, statesTagged, type ActorKind } from '../engine/actor-kind.js';
import type { JournalRow } from '../engine/store.js';
import { hasCode } from '../error.js';
import { promptKind } from '../prompts/prompt-kind.js';
import { deliver, type Courier, type Lead, type NotifyHandler, type NotifyServices } from './delivery.js';
import { notificationKind } from './notification-kind.js';

const CONCURRENCY = 4;
/** Past this, news is not queued, and the store is searched again once the queue is empty. */
const MOST_LEADS = 10_000;
const GRACE_MS = 3000;
const AFTER_FAULT_MS = 5000;

const source = (name: Lead['kind'], kind: ActorKind, tag: string) => ({
  name,
  kind,
  states: statesTagged(kind.machine, tag),
});

const sources = [
  source('notification', notificationKind, 'claimable'),
  source('prompt', promptKind, 'needsHuman'),
  source('task', taskKind, 'needsHuman'),
];

/** Finds what is due, and sends a few at a time. It searches the store once, and then follows the journal. */
export class Outbox {
  readonly #courier: Courier;
  readonly #leaving = new AbortController();
  readonly #leads = new Map<string, Lead>();
  readonly #running = new Set<Promise<void>>();
  #mustSearch = true;
  #unfollow: (() => void) | undefined;
  #cancelRecovery: (() => void) | undefined;
  #stopped: Promise<void> | undefined;

  constructor(services: NotifyServices, handler: NotifyHandler) {
    this.#courier = { handler, leaving: [this.#leaving.signal, services.closing], ...services };
    this.#pump();
  }

  stop(): Promise<void> {
    return (this.#stopped ??= this.#finish());
  }

  async #finish(): Promise<void> {
    this.#unfollow?.();
    this.#cancelRecovery?.();
    const cancelGrace = this.#courier.engine.clock.after(GRACE_MS, () => this.#leaving.abort());
    // The journal may not have brought the last news yet, such as the review with which a board drained.
    this.#mustSearch = true;
    this.#pump();
    while (this.#running.size > 0) await Promise.all(this.#running);
    cancelGrace();
  }

  #pump(): void {
    if (this.#courier.leaving.some(({ aborted }) => aborted)) return;
    for (const [key, lead] of this.#leads) {
      if (this.#running.size >= CONCURRENCY) return;
      this.#leads.delete(key);
      // A long inbox must not hold up the event loop.
      this.#track(nextTurn().then(() => deliver(this.#courier, lead)));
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
    const { engine } = this.#courier;
    // From before the search, so that nothing falls between the two.
    const head = await engine.journalHead();
    if (!this.#stopped) this.#unfollow ??= this.#follow(head);
    for (const { name, kind, states } of sources) {
      await engine.probeOwners(kind);
      const ids = await (await engine.read()).view(kind, { states }, async ({ id }) => id);
      for (const id of ids) this.#leads.set(actorKey(name, id), { kind: name, id });
    }
  }

  #follow(after: number): () => void {
    return this.#courier.engine.follow(after, {
      // Otherwise a handler would inherit the deadline of whichever caller happened to cause the event.
      next: AsyncResource.bind((entry: JournalRow) => this.#hear(entry)),
      error: (error) => {
        this.#unfollow?.();
        this.#unfollow = undefined;
        this.#recoverFrom(error);
      },
    });
  }

  #hear({ kind, id, to }: JournalRow): void {
    const found = sources.find(({ name, states }) => name === kind && states.includes(to));
    if (!found) return;
    if (this.#leads.size >= MOST_LEADS) this.#mustSearch = true;
    else this.#leads.set(actorKey(kind, id), { kind: found.name, id });
    this.#pump();
  }

  /** A lead that met a fault of the store is lost, so the store is searched again a little later. */
  #recoverFrom(error: unknown): void {
    const { engine, closing } = this.#courier;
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
