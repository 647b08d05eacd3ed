import type { ActorSnapshot, JournalEvent, Snapshots } from '../../index.js';
import { coalesce, hasCode } from '../../internal.js';
import { nameOf, type Happening, type Messages } from './messages.js';

/** Both of those that a viewer is behind on, and of those that it is remembered to know. */
const MOST_ACTORS = 10_000;
const MOST_HAPPENINGS_PER_ACTOR = 20;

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

/** Gives one viewer the current picture, and then each actor that changes, at the viewer's own pace. */
export class Feed {
  readonly #context: FeedContext;
  readonly #behind = new Map<string, { kind: string; id: string; happenings: Happening[] }>();
  readonly #introduced = new Set<string>();
  readonly #charts = new Map<string, object>();
  readonly #catchUp: () => void;
  #hasPicture = false;

  constructor(context: FeedContext) {
    this.#context = context;
    this.#catchUp = coalesce(
      () => this.#sendNews(),
      (error) => {
        context.warn(error);
        context.viewer.drop();
      },
    );
    this.#catchUp();
  }

  hear({ kind, id, event, at, by, receipt }: JournalEvent): void {
    const name = nameOf({ kind, id });
    const earlier = this.#behind.get(name)?.happenings ?? [];
    const happenings = [...earlier, { event, at, by, receipt }].slice(-MOST_HAPPENINGS_PER_ACTOR);
    this.#behind.set(name, { kind, id, happenings });
    if (this.#behind.size <= MOST_ACTORS) return this.#catchUp();
    // It is better served by coming back for a new picture.
    this.#behind.clear();
    this.#context.viewer.drop();
  }

  async #sendNews(): Promise<void> {
    const { snapshots, viewer } = this.#context;
    if (!this.#hasPicture) await this.#sendPicture();
    for (const [name, { kind, id, happenings }] of this.#behind) {
      if (viewer.gone.aborted) return;
      this.#behind.delete(name);
      const actor = await snapshots.get(kind, id).catch((error: unknown) => this.#skipIfDamaged(error));
      if (actor) await this.#send(actor, happenings);
    }
  }

  async #sendPicture(): Promise<void> {
    const { snapshots, viewer, limit } = this.#context;
    this.#hasPicture = true;
    for (const kind of await snapshots.kinds()) {
      for (const actor of (await snapshots.list({ kind, limit, newestFirst: true })).toReversed()) {
        if (viewer.gone.aborted) return;
        await this.#send(actor, []);
      }
    }
  }

  async #send(actor: ActorSnapshot, happenings: Happening[]): Promise<void> {
    const { messages, viewer } = this.#context;
    const name = nameOf(actor);
    const chart = this.#introduced.delete(name) ? undefined : await this.#chartOf(actor.kind);
    this.#introduced.add(name);
    const [quietest = name] = this.#introduced;
    if (this.#introduced.size > MOST_ACTORS) this.#introduced.delete(quietest);
    for (const text of messages.about(actor, happenings, chart)) await viewer.send(text);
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
