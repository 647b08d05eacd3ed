import {
  Actor,
  toObserver,
  type ActorLogic,
  type ActorRef,
  type AnyEventObject,
  type AnyMachineSnapshot,
  type AnyStateMachine,
  type EmittedFrom,
  type EventFromLogic,
  type Observer,
  type Snapshot,
  type SnapshotFrom,
  type Subscription,
} from 'xstate';
import { inThisContext } from '../../base/async-context.js';
import { HandraiseError, hasCode } from '../../base/error.js';
import { fromJsonText } from '../../base/json-text.js';
import { warnUnlessHeard } from '../../base/unheard.js';
import { parseRow } from './actor-codec.js';
import type { StoredActor } from './actor-kind.js';
import type { Engine } from './engine.js';
import { persist, restore, type PersistedSnapshot } from './step.js';
import type { ActorRow } from './store.js';

/** A stored actor, as XState's `waitFor` and `useSelector` know one. `stop()` ends the handle, and not the actor. */
export interface ActorHandle<M extends AnyStateMachine> extends ActorRef<
  SnapshotFrom<M>,
  EventFromLogic<M>,
  EmittedFrom<M>
> {
  /** Resolves once the event is on disk and its actions have been called, with the snapshot that it led to. */
  // oxlint-disable-next-line typescript/no-misused-promises -- as in XState, a sender need not wait
  send: (event: EventFromLogic<M>, options?: SendOptions) => Promise<SnapshotFrom<M>>;
}

export interface SendOptions {
  /** The actor ignores an event whose key it has had before, such as a webhook that is delivered twice. */
  key?: string;
}

/** A handle that takes no events. */
export type ActorView<M extends AnyStateMachine> = ActorRef<SnapshotFrom<M>, { type: never }>;

/** @internal Hears of a change of the actor, with what it emitted if this process made the change. */
export type ChangeListener = (row: ActorRow, emitted?: AnyEventObject[]) => void;

/** @internal What a handle needs to know of its actor. */
export interface HandleSource {
  engine: Engine;
  snapshotOf(row: ActorRow): Snapshot<unknown>;
  /** As plain JSON. */
  persist(row: ActorRow): Snapshot<unknown>;
  send(event: unknown, options: unknown): Promise<ActorRow>;
  /** Tells of each change, until the returned function is called. Nothing follows an error. */
  follow(listener: ChangeListener, onError: (error: unknown) => void): () => void;
}

interface Shown {
  type: 'shown';
  snapshot: Snapshot<unknown>;
  emitted: AnyEventObject[];
}

type MirrorLogic = ActorLogic<Snapshot<unknown>, AnyEventObject, unknown>;

/** A handle follows its actor for as long as anyone could look: while it is reachable, or has listeners. */
const listenedTo = new Set<{ handle: Handle }>();
const dropped = new FinalizationRegistry<() => void>((unfollow) => unfollow());

/** @internal A real XState actor whose snapshot mirrors a stored one. */
export class Handle extends Actor<MirrorLogic> {
  readonly #source: HandleSource;
  readonly #unfollow: () => void;
  /** What ends each subscription, and whether it hears of errors. */
  readonly #subscriptions = new Map<() => void, boolean>();
  #row: ActorRow;

  constructor(id: string, row: ActorRow, source: HandleSource) {
    super(mirrorOf(source.snapshotOf(row)), { id });
    this.#source = source;
    this.#row = row;
    this.#unfollow = Handle.#follow(new WeakRef(this), source);
    dropped.register(this, this.#unfollow);
    // Without an observer, XState would throw the actor's error as uncaught at a process that merely holds a handle.
    super.subscribe({ error: () => {} });
    this.start();
  }

  /** Static, so that no closure here holds the handle. */
  static #follow(ref: WeakRef<Handle>, source: HandleSource): () => void {
    const listener: ChangeListener = (row, emitted) => {
      const handle = ref.deref();
      if (handle) handle.#show(row, emitted);
    };
    const error = (fault: unknown) => {
      const handle = ref.deref();
      if (handle) handle.#end(fault);
    };
    // Bound, or a listener would run as the worker whose commit woke it.
    return source.follow(inThisContext(listener), error);
  }

  // Arrow functions, since callers such as @xstate/react take them off the handle.
  // oxlint-disable-next-line typescript/no-misused-promises -- see `ActorHandle`
  override send = (event: unknown, options: unknown = {}): Promise<Snapshot<unknown>> => {
    const source = this.#source;
    const send = async () => {
      const row = await source.send(event, options);
      return row.changedSeq === this.#row.changedSeq ? this.getSnapshot() : source.snapshotOf(row);
    };
    return warnUnlessHeard(send(), (error) => source.engine.warn(error));
  };

  override getPersistedSnapshot(): Snapshot<unknown> {
    return this.#source.persist(this.#row);
  }

  override subscribe = (
    observer?: Observer<Snapshot<unknown>> | ((snapshot: Snapshot<unknown>) => void),
    error?: (error: unknown) => void,
    complete?: () => void,
  ): Subscription => this.#listen(super.subscribe(toObserver(observer, error, complete)), true);

  override on: Actor<MirrorLogic>['on'] = (type, handler) => this.#listen(super.on(type, handler), false);

  override stop(): this {
    this.#release();
    return super.stop();
  }

  #listen(subscription: Subscription, hearsErrors: boolean): Subscription {
    if (this.getSnapshot().status !== 'active') return subscription;
    const pin = { handle: this };
    const endWait = this.#source.engine.beginWait();
    const unsubscribe = () => {
      subscription.unsubscribe();
      endWait();
      listenedTo.delete(pin);
      this.#subscriptions.delete(unsubscribe);
    };
    listenedTo.add(pin);
    this.#subscriptions.set(unsubscribe, hearsErrors);
    return { unsubscribe };
  }

  #show(row: ActorRow, emitted?: AnyEventObject[]): void {
    const shown = this.#row;
    // A look at the store may come back after a later step of this process.
    if (row.changedSeq > shown.changedSeq) this.#row = row;
    // A message that is left on the row is no step.
    const isNews = this.#row !== shown && (emitted !== undefined || row.snapshot !== shown.snapshot);
    try {
      if (isNews) this.#publish(this.#source.snapshotOf(row), emitted ?? []);
      else if (emitted?.length) this.#publish(this.getSnapshot(), emitted);
    } catch (error) {
      this.#end(error);
    }
  }

  #end(error: unknown): void {
    if (hasCode(error, 'closed')) return void this.stop();
    if (![...this.#subscriptions.values()].includes(true))
      super.subscribe({ error: (fault) => this.#source.engine.warn(fault) });
    this.#publish({ ...this.getSnapshot(), status: 'error', output: undefined, error }, []);
  }

  #publish(snapshot: Snapshot<unknown>, emitted: AnyEventObject[]): void {
    if (this.getSnapshot().status !== 'active') return;
    super.send({ type: 'shown', snapshot, emitted } satisfies Shown);
    // XState tells observers of a stop only when it has stopped the actor itself.
    if (snapshot.status === 'stopped') super.stop();
    if (snapshot.status !== 'active') queueMicrotask(() => this.#release());
  }

  #release(): void {
    this.#unfollow();
    queueMicrotask(() => this.#subscriptions.forEach((_, unsubscribe) => unsubscribe()));
  }
}

function mirrorOf(initial: Snapshot<unknown>): MirrorLogic {
  const isShown = (event: AnyEventObject): event is Shown => event.type === 'shown';
  return {
    getInitialSnapshot: () => initial,
    getPersistedSnapshot: (snapshot) => snapshot,
    transition(snapshot, event, { emit }) {
      // The only other event is XState's own, to stop.
      if (!isShown(event)) return { ...snapshot, status: 'stopped', output: undefined, error: undefined };
      event.emitted.forEach(emit);
      return event.snapshot;
    },
  };
}

/** @internal The read-only handle of a built-in actor. */
export function viewOf<M extends AnyStateMachine>(engine: Engine, actor: StoredActor<M>): ActorView<M>;
/** @internal */
export function viewOf(engine: Engine, actor: StoredActor): object {
  const refusal = `The handle of a ${actor.row.kind} is read-only. Use the methods of the runtime to act on it.`;
  const snapshotOf = (row: ActorRow): AnyMachineSnapshot =>
    restore(actor.kind.machine, withTokensHidden(row));
  return new Handle(actor.id, actor.row, {
    engine,
    snapshotOf,
    persist: (row) => fromJsonText(JSON.stringify(persist(snapshotOf(row)))),
    send: () => Promise.reject(new HandraiseError('invalid_argument', refusal)),
    follow: (listener, error) => engine.watch(actor, { next: ({ row }) => listener(row), error }),
  });
}

/** @internal A built-in actor's snapshot, for onlookers. Whoever has an owner's token can act as that owner. */
export function withTokensHidden(row: ActorRow): PersistedSnapshot {
  const { persisted } = parseRow(row);
  return { ...persisted, context: JSON.parse(JSON.stringify(persisted.context, hideToken)) };
}

/** A conch's numbered turns are no secret: the journal shows them. */
function hideToken(key: string, value: unknown): unknown {
  return key === 'token' && typeof value === 'string' ? 'hidden' : value;
}
