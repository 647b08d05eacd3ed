import type { AnyActorRef, AnyEventObject, Snapshot } from 'xstate';
import { coalesce } from '../../../base/coalesce.js';
import { hasCode, isTransient } from '../../../base/error.js';
import { warnUnlessHeard } from '../../../base/unheard.js';
import { removed, vanished } from '../../engine/actor-codec.js';
import { keyOf } from '../../engine/actor-kind.js';
import type { ActorReader } from '../../engine/actor-reader.js';
import type { Engine } from '../../engine/engine.js';
import { Handle, type ChangeListener, type HandleSource } from '../../engine/handle.js';
import { POLL_MS } from '../../engine/poller.js';
import type { ActorName, ActorRow, JournalRow } from '../../engine/store.js';
import { isActivity } from '../invoked/activity-kind.js';
import { Refs, standFor, type LiveWorld, type Reference } from '../steps/references.js';
import { childrenOf, readSaved, sessionOf, type Registry } from '../steps/saved-actor.js';
import { noSuchActor } from './messages.js';
import { Relatives, savedUnlessDamaged, type RelativesHost } from './relatives.js';

export interface TreeHost extends RelativesHost {
  engine: Engine;
  /** Resolves once the event is on disk, and `tree` has the receiver as that left it. */
  send(tree: LiveTree, to: ActorName, event: unknown, options: unknown): Promise<{ row?: ActorRow }>;
  /** From now on the trees in `followed` hear of the journal. */
  follow(): void;
  /** The trees that keep up with the store, by session. */
  followed: Map<string, Set<LiveTree>>;
  /** The error that told of the store's latest restore, if it has had one. */
  lastRestore: unknown;
}

interface Listener {
  next?: ChangeListener;
  error?(error: unknown): void;
}

/**
 * A tree as this process has seen it: what stands behind the references in a handle's snapshot, in an action's
 * arguments and in an activity's input. While it has a handle or an activity, it keeps up with the store.
 */
export class LiveTree implements LiveWorld {
  readonly refs: Refs = new Refs(this);
  readonly session: string;
  readonly #root: ActorName;
  readonly #host: TreeHost;
  readonly #relatives: Relatives;
  /** Weak, since a handle follows the store only while it is reachable. */
  readonly #handles = new Map<string, WeakRef<Handle>>();
  readonly #listeners = new Map<string, Set<Listener>>();
  readonly #outdated = new Map<string, ActorName>();
  readonly #madeAfterRestore: unknown;
  #sweepAt = 100;

  constructor(host: TreeHost, root: ActorName) {
    this.#host = host;
    this.#root = root;
    this.#madeAfterRestore = host.lastRestore;
    this.session = sessionOf(root);
    this.#relatives = new Relatives(root, this.refs, host);
  }

  /** Whether it keeps up with the store. */
  get isFollowed(): boolean {
    return this.#listeners.size > 0;
  }

  /** Whether the store has been restored since it was made. Its rows may then be lost ones, that seem the later. */
  get #isUndone(): boolean {
    return this.#host.lastRestore !== this.#madeAfterRestore;
  }

  /** An empty set of rows, to fetch into and then to `take`. A tree that keeps up needs only what it lacks. */
  newRelatives({ isWhole = false } = {}): Relatives {
    return new Relatives(
      this.#root,
      this.refs,
      this.#host,
      this.isFollowed && !isWhole ? this.#relatives : undefined,
    );
  }

  /** Fetches the actor and all that it can reach. */
  async fetch(reader: ActorReader, name: ActorName, into = this.newRelatives()): Promise<Relatives> {
    await into.fetch(reader, name, true);
    const row = into.members.get(keyOf(name))?.row;
    if (row && !isActivity(row)) await into.fetchAround(reader, readSaved(row).saved);
    return into;
  }

  /** Keeps up with the root and those actors, as for an activity that can reach them, until the returned function is called. */
  keepUpWith(relatives?: Relatives): () => void {
    const stops = Array.from(new Set([keyOf(this.#root), ...(relatives?.members.keys() ?? [])]), (key) =>
      this.#listen(key, {}),
    );
    return () => stops.forEach((stop) => stop());
  }

  /** Takes rows that have been committed, and shows the handles each of `steps` on the way. */
  take(relatives: Relatives, steps: readonly { row: ActorRow; emitted: AnyEventObject[] }[] = []): void {
    this.keep(relatives);
    for (const { row, emitted } of steps) this.show(row, emitted);
    for (const { row } of relatives.members.values()) this.show(row);
    if (this.#relatives.members.size > this.#sweepAt) this.#sweep();
  }

  /** As `take`, but no handle hears of them yet. */
  keep({ members }: Relatives): void {
    for (const member of members.values()) this.#relatives.keep(member);
  }

  show(row: ActorRow, emitted?: AnyEventObject[]): void {
    for (const listener of this.#listeners.get(keyOf(row)) ?? []) listener.next?.(row, emitted);
  }

  /** Hears of each entry of the tree's session. */
  notice(entry: Pick<JournalRow, 'kind' | 'id' | 'seq'>): void {
    if ((this.rowOf(entry)?.changedSeq ?? Infinity) >= entry.seq) return;
    this.#outdated.set(keyOf(entry), entry);
    this.#refresh();
  }

  /** For when entries may have been missed. */
  lookAgain(): void {
    for (const { row } of this.#relatives.members.values()) this.#outdated.set(keyOf(row), row);
    this.#refresh();
  }

  /** The store has failed or been restored, or the runtime has closed. That ends every handle. */
  fail(error: unknown): void {
    // A copy, since a subscriber may subscribe again as it hears.
    const listeners = [...this.#listeners.values()].flatMap((some) => [...some]);
    for (const listener of listeners) listener.error?.(error);
  }

  readonly #refresh: () => void = coalesce(
    async () => {
      const names = [...this.#outdated.values()];
      this.#outdated.clear();
      const relatives = this.newRelatives();
      const fetch = (name: ActorName) =>
        this.fetch(this.#host.engine.stored, name, relatives).catch((error: unknown) => {
          // A damaged row ends its own handles as it is shown, and holds up no others.
          if (!hasCode(error, 'actor_damaged')) throw error;
        });
      await Promise.all(names.map(fetch)).catch((error: unknown) => {
        for (const name of names) this.#outdated.set(keyOf(name), name);
        throw error;
      });
      this.take(relatives);
      for (const name of names.filter((one) => !relatives.members.has(keyOf(one))))
        for (const listener of this.#listeners.get(keyOf(name)) ?? [])
          listener.error?.(removed(name.kind, name.id));
    },
    (error) => {
      if (isTransient(error)) return void setTimeout(this.#refresh, POLL_MS).unref();
      this.#host.engine.warn(error);
      // No later entry may come to prompt another read, so a wait on a handle would never end.
      this.fail(error);
    },
  );

  rowOf(name: ActorName): ActorRow | undefined {
    return this.#relatives.members.get(keyOf(name))?.row;
  }

  send(to: Reference, event: unknown, options: unknown = {}): Promise<Snapshot<unknown>> {
    const sent = this.#send(to, event, options).then((row) => this.#viewOf(row));
    return warnUnlessHeard(sent, (error) => this.#host.engine.warn(error));
  }

  async #send(to: ActorName, event: unknown, options: unknown): Promise<ActorRow> {
    const { row } = await this.#host.send(this, to, event, options);
    if (row) return row;
    if (this.rowOf(to)) vanished(to.kind, to.id);
    throw noSuchActor(to);
  }

  snapshotOf(actor: Reference): Snapshot<unknown> {
    return this.#relatives.snapshotOf(actor);
  }

  registry(): Registry {
    return this.#relatives.registry();
  }

  handleOf(actor: Reference): Handle & AnyActorRef {
    const key = keyOf(actor);
    const known = this.#handles.get(key)?.deref();
    if (known && !this.#hasEndedEarly(known, actor)) return known;
    this.snapshotOf(actor);
    const wasFollowed = this.isFollowed;
    const handle = this.newHandle(actor, this.rowOf(actor) ?? vanished(actor.kind, actor.id));
    if (!wasFollowed) this.lookAgain();
    // What a failed read left unread has no entry still to come.
    else if (this.#outdated.size > 0) this.#refresh();
    this.#handles.set(key, new WeakRef(handle));
    return handle;
  }

  /** A failed read ends a handle for good, while its actor goes on. A new one can follow that, unless the tree is undone. */
  #hasEndedEarly(handle: Handle, actor: Reference): boolean {
    if (this.#isUndone || handle.getSnapshot().status !== 'error') return false;
    return this.snapshotOf(actor).status !== 'error';
  }

  /** One that its holder can stop without ending anyone else's. */
  newHandle(actor: Reference, row: ActorRow): Handle & AnyActorRef {
    this.#host.follow();
    return standFor(new Handle(actor.name, row, this.#sourceFor(actor)), actor);
  }

  #viewOf(row: ActorRow): Snapshot<unknown> {
    return this.#relatives.view({ row, data: this.#relatives.members.get(keyOf(row))?.data });
  }

  #sourceFor(actor: Reference): HandleSource {
    const { engine } = this.#host;
    return {
      engine,
      snapshotOf: (row) => this.#viewOf(row),
      persist: (row) => this.#relatives.persisted(row),
      send: (event, options) => this.#send(actor, event, options),
      follow: (next, error) => this.#listen(keyOf(actor), { next, error }),
    };
  }

  #listen(key: string, listener: Listener): () => void {
    const { followed, lastRestore } = this.#host;
    // Among the followed, it would lend its rows to every new handle.
    if (this.#isUndone) {
      queueMicrotask(() => listener.error?.(lastRestore));
      return () => {};
    }
    const listeners = this.#listeners.get(key) ?? new Set();
    this.#listeners.set(key, listeners.add(listener));
    const trees = followed.get(this.session) ?? new Set();
    followed.set(this.session, trees.add(this));
    return () => {
      if (!listeners.delete(listener) || listeners.size > 0) return;
      this.#listeners.delete(key);
      this.#handles.delete(key);
      const isLast = this.#listeners.size === 0 && trees.delete(this) && trees.size === 0;
      if (isLast && followed.get(this.session) === trees) followed.delete(this.session);
    };
  }

  /** Forgets the actors that nothing here refers to any more. An agent's loop leaves one behind at each turn. */
  #sweep(): void {
    const { members } = this.#relatives;
    const wanted = new Set([keyOf(this.#root), ...this.#listeners.keys()]);
    for (const key of wanted) {
      const row = members.get(key)?.row;
      const saved = row && !isActivity(row) ? savedUnlessDamaged(row) : undefined;
      const referred = [
        saved?.place?.parent,
        ...(saved?.marks ?? []).map(({ to }) => to),
        ...(saved ? childrenOf(saved) : []),
      ];
      for (const name of referred) if (name) wanted.add(keyOf(name));
    }
    for (const key of members.keys()) if (!wanted.has(key) && members.delete(key)) this.refs.forget(key);
    this.#sweepAt = 100 + 2 * members.size;
  }
}
