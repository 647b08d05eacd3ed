import * as z from 'zod';
import type { ActorSnapshot, JournalEvent, Snapshots } from '../../index.js';
import { coalesce, hasCode } from '../../internal.js';
import { nameOf, type Messages } from './messages.js';

/** Limits both the actors with unsent changes, and those remembered as introduced to the viewer. */
const MOST_ACTORS = 10_000;
const MOST_EVENTS_PER_ACTOR = 20;
/** Of the payloads that wait for one viewer. Later events go without theirs. */
const MOST_PAYLOAD_BYTES = 16 * 1024 * 1024;

const actorName = z.object({ kind: z.string(), id: z.string() });
const watched = z.object({ watchers: z.array(actorName) });
const activity = z.object({ work: z.object({ src: z.string() }) });

type ActorName = z.output<typeof actorName>;

export interface Viewer {
  /** Resolves once the system has taken the text, or the viewer is gone. So a slow viewer is fed slowly. */
  send(text: string): Promise<void>;
  drop(): void;
  gone: AbortSignal;
}

interface FeedContext {
  snapshots: Snapshots;
  messages: Messages;
  viewer: Viewer;
  limit: number;
  warn(error: unknown): void;
}

/** Sends one viewer the current actors, and then each actor that changes, as fast as the viewer takes them. */
export class Feed {
  readonly #context: FeedContext;
  #unsent = new Map<string, JournalEvent[]>();
  #payloadBytes = 0;
  /** With the root of each, the least recently used first. */
  readonly #introduced = new Map<string, string>();
  readonly #charts = new Map<string, object>();
  readonly #catchUp: () => void;
  #hasSentAll = false;

  constructor(context: FeedContext) {
    this.#context = context;
    this.#catchUp = coalesce(
      () => this.#sendChanges(),
      (error) => {
        context.warn(error);
        context.viewer.drop();
      },
    );
    this.#catchUp();
  }

  hear(entry: JournalEvent): void {
    const bytes = entry.payload ? Buffer.byteLength(JSON.stringify(entry.payload)) : 0;
    const fits = bytes === 0 || (this.#payloadBytes += bytes) <= MOST_PAYLOAD_BYTES;
    const kept = fits ? entry : { ...entry, payload: undefined, payloadBytes: bytes };
    const name = nameOf(entry);
    this.#unsent.set(name, [...(this.#unsent.get(name) ?? []), kept].slice(-MOST_EVENTS_PER_ACTOR));
    if (this.#unsent.size <= MOST_ACTORS) return this.#catchUp();
    // A viewer this far behind catches up sooner by connecting again.
    this.#unsent.clear();
    this.#context.viewer.drop();
  }

  /** In the journal's order, so that a message comes before its answer. An actor's snapshot follows its last event. */
  async #sendChanges(): Promise<void> {
    const { messages, viewer } = this.#context;
    if (!this.#hasSentAll) await this.#sendAll();
    const batch = this.#unsent;
    [this.#unsent, this.#payloadBytes] = [new Map<string, JournalEvent[]>(), 0];
    for (const entry of [...batch.values()].flat().toSorted((one, other) => one.seq - other.seq)) {
      if (viewer.gone.aborted) return;
      if (entry.sender) await this.#introduce(entry.sender);
      const rootId = await this.#introduce(entry);
      if (rootId === undefined) continue;
      await viewer.send(messages.event(entry, rootId));
      const actor = batch.get(nameOf(entry))?.at(-1) === entry && (await this.#read(entry));
      if (actor) await viewer.send(messages.snapshot(actor, rootId, entry));
    }
  }

  async #sendAll(): Promise<void> {
    const { snapshots, messages, viewer, limit } = this.#context;
    this.#hasSentAll = true;
    for (const kind of await snapshots.kinds()) {
      for (const actor of (await snapshots.list({ kind, limit, newestFirst: true })).toReversed()) {
        if (viewer.gone.aborted) return;
        const rootId = await this.#introduce(actor, actor);
        if (rootId !== undefined) await viewer.send(messages.snapshot(actor, rootId));
      }
    }
  }

  /** Makes sure that the viewer knows the actor, and first all above it. Gives its root, or nothing if it is gone. */
  async #introduce(address: ActorName, known?: ActorSnapshot): Promise<string | undefined> {
    const { messages, viewer } = this.#context;
    const name = nameOf(address);
    let rootId = this.#introduced.get(name);
    if (rootId === undefined) {
      const actor = known ?? (await this.#read(address));
      if (!actor) return undefined;
      // A prompt or a task stands below the first actor that waits for it.
      const parent = actor.parent ?? watched.safeParse(actor.snapshot).data?.watchers[0];
      const above = parent && (await this.#introduce(parent));
      rootId = above ?? name;
      const place = parent && above !== undefined && { parentId: nameOf(parent), name: labelOf(actor) };
      await viewer.send(messages.introduction(actor, { rootId, ...place }, await this.#chartOf(actor.kind)));
    }
    this.#introduced.delete(name);
    this.#introduced.set(name, rootId);
    const [leastRecent = name] = this.#introduced.keys();
    if (this.#introduced.size > MOST_ACTORS) this.#introduced.delete(leastRecent);
    return rootId;
  }

  #read({ kind, id }: ActorName): Promise<ActorSnapshot | undefined> {
    return this.#context.snapshots.get(kind, id).catch((error: unknown) => this.#skipIfDamaged(error));
  }

  async #chartOf(kind: string): Promise<object> {
    const chart =
      this.#charts.get(kind) ??
      (await this.#context.snapshots.chart(kind).catch((error: unknown) => this.#skipIfDamaged(error)));
    if (chart) this.#charts.set(kind, chart);
    return chart ?? { id: kind };
  }

  #skipIfDamaged(error: unknown): undefined {
    if (!hasCode(error, 'actor_damaged')) throw error;
    this.#context.warn(error);
  }
}

/** A child or an activity goes by the name of its logic. */
function labelOf(actor: ActorSnapshot): string {
  if (actor.kind === 'handraise-activity') return activity.parse(actor.snapshot.context).work.src;
  return actor.parent ? actor.kind.slice(actor.kind.lastIndexOf('/') + 1) : nameOf(actor);
}
