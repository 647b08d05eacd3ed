import type { ActorSnapshot, JournalEvent, Snapshots } from '../../index.js';
import { coalesce, hasCode } from '../../internal.js';
import { nameOf, type Messages, type ShownEvent } from './messages.js';

/** Limits both the actors with unsent changes, and those remembered as introduced to the viewer. */
const MOST_ACTORS = 10_000;
const MOST_EVENTS_PER_ACTOR = 20;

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
  readonly #unsent = new Map<string, { kind: string; id: string; entries: ShownEvent[] }>();
  readonly #introduced = new Set<string>();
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

  hear({ kind, id, event, at, by, receipt }: JournalEvent): void {
    const name = nameOf({ kind, id });
    const earlier = this.#unsent.get(name)?.entries ?? [];
    const entries = [...earlier, { event, at, by, receipt }].slice(-MOST_EVENTS_PER_ACTOR);
    this.#unsent.set(name, { kind, id, entries });
    if (this.#unsent.size <= MOST_ACTORS) return this.#catchUp();
    // A viewer this far behind catches up sooner by connecting again.
    this.#unsent.clear();
    this.#context.viewer.drop();
  }

  async #sendChanges(): Promise<void> {
    const { snapshots, viewer } = this.#context;
    if (!this.#hasSentAll) await this.#sendAll();
    for (const [name, { kind, id, entries }] of this.#unsent) {
      if (viewer.gone.aborted) return;
      this.#unsent.delete(name);
      const actor = await snapshots.get(kind, id).catch((error: unknown) => this.#skipIfDamaged(error));
      if (actor) await this.#send(actor, entries);
    }
  }

  async #sendAll(): Promise<void> {
    const { snapshots, viewer, limit } = this.#context;
    this.#hasSentAll = true;
    for (const kind of await snapshots.kinds()) {
      for (const actor of (await snapshots.list({ kind, limit, newestFirst: true })).toReversed()) {
        if (viewer.gone.aborted) return;
        await this.#send(actor, []);
      }
    }
  }

  async #send(actor: ActorSnapshot, entries: ShownEvent[]): Promise<void> {
    const { messages, viewer } = this.#context;
    const name = nameOf(actor);
    const chart = this.#introduced.delete(name) ? undefined : await this.#chartOf(actor.kind);
    this.#introduced.add(name);
    const [leastRecent = name] = this.#introduced;
    if (this.#introduced.size > MOST_ACTORS) this.#introduced.delete(leastRecent);
    for (const text of messages.about(actor, entries, chart)) await viewer.send(text);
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
