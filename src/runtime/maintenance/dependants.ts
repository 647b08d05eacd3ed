import { activityKind, isActivity } from '../actors/invoked/activity-kind.js';
import { childrenOf, readSaved } from '../actors/steps/saved-actor.js';
import { parentOf } from '../actors/tree-rows.js';
import { taskKind } from '../board/task-kind.js';
import { keyOf, statesTagged } from '../engine/actor-kind.js';
import { ActorReader } from '../engine/actor-reader.js';
import type { ActorName, ActorRow, StoreReader } from '../engine/store.js';
import { jobKind, type StoredJob } from '../jobs/job-kind.js';
import { readResumeRecord } from '../jobs/job-reporter.js';
import { notificationKind } from '../notify/notification-kind.js';
import { isExtension } from '../prompts/iteration-limit.js';
import { promptKind, type StoredPrompt } from '../prompts/prompt-kind.js';
import { isTaskSession, taskOfSession } from '../prompts/task-session.js';
import { isUsersActor } from './actor-checks.js';
import type { Pruning } from './pruning.js';

const UNFINISHED_PROMPTS = ['open', 'owned', 'needsHuman'].flatMap((tag) =>
  statesTagged(promptKind.machine, tag),
);

const LEFT = statesTagged(activityKind.machine, 'left');

/** What may still depend on a finished actor other than a task, as one transaction sees it. */
export class Dependants {
  readonly #pruning: Pruning;
  readonly #rows: StoreReader;
  readonly #reader: ActorReader;
  readonly #liveSessions = new Map<string, Promise<boolean>>();
  readonly #candidates: Set<string>;
  /** For each parent, the ids that it holds on to. */
  readonly #held = new Map<string, Promise<Set<string>>>();
  #leftCalls: Promise<Set<string | undefined>> | undefined;

  /** `candidates` go in this same transaction, unless they are needed. */
  constructor(pruning: Pruning, rows: StoreReader, candidates: readonly ActorRow[]) {
    this.#candidates = new Set(candidates.map(keyOf));
    this.#pruning = pruning;
    this.#rows = rows;
    this.#reader = new ActorReader(rows, pruning.txContext);
  }

  /** Whether anything still needs the actor. Throws `actor_damaged`. */
  async need(row: ActorRow): Promise<boolean> {
    const { codec } = this.#pruning.txContext;
    if (row.kind === promptKind.machine.id) return this.#needPrompt(codec.decode(promptKind, row));
    if (row.kind === jobKind.machine.id) return this.#needJob(codec.decode(jobKind, row));
    if (isUsersActor(row) || isActivity(row)) return this.#needChild(row);
    if (row.kind !== notificationKind.machine.id) return false;
    // Without its notification, an item that is still in the inbox would be announced again.
    const { about } = codec.decode(notificationKind, row).snapshot.context;
    const item = await this.#pruning.remaining(this.#rows, about);
    return item !== undefined && !this.#pruning.isEmptied(item);
  }

  async #needPrompt(prompt: StoredPrompt): Promise<boolean> {
    const { kind, session, tool, identity } = prompt.snapshot.context.request;
    if (isTaskSession(session) && (await this.#remains(taskKind.machine.id, taskOfSession(session))))
      return true;
    if (await this.#isFollowed(prompt)) return true;
    if (kind !== 'ask' || tool !== undefined || identity === undefined) return false;
    // A loop's iteration limit is the sum of its extensions.
    return (await this.#isLive(session)) && isExtension(await this.#reader.json(prompt, 'input'));
  }

  /** A new entry of a state takes the outcome of a call that its machine has not heard, in place of a second call. */
  async #isFollowed({ id, watchers = [] }: StoredPrompt): Promise<boolean> {
    this.#leftCalls ??= this.#reader
      .find(activityKind, { states: LEFT })
      .then((left) => new Set(left.map(({ snapshot }) => snapshot.context.follows?.id)));
    if ((await this.#leftCalls).has(id)) return true;
    for (const watcher of watchers.filter(isActivity)) {
      const row = await this.#pruning.remaining(this.#rows, watcher);
      if (row && (await this.#needChild(row))) return true;
    }
    return false;
  }

  /** A parent is older than its children, so it has gone by now, or is a candidate too, or stays. */
  async #needChild(row: ActorRow): Promise<boolean> {
    const parent = await parentOf(this.#reader, row);
    if (!parent) return false;
    const held = this.#held.get(keyOf(parent)) ?? this.#heldBy(parent);
    this.#held.set(keyOf(parent), held);
    return (await held).has(row.id);
  }

  /** Its children, and the actors that its context refers to, whose snapshots it can still read. */
  async #heldBy(parent: ActorName): Promise<Set<string>> {
    const row = await this.#pruning.remaining(this.#rows, parent);
    if (!row || (this.#candidates.has(keyOf(row)) && !(await this.#needChild(row)))) return new Set();
    const { saved } = readSaved(row);
    const referred = saved.marks?.flatMap(({ to }) => to ?? []) ?? [];
    return new Set([...childrenOf(saved), ...referred].map(({ id }) => id));
  }

  async #needJob(job: StoredJob): Promise<boolean> {
    const { task, key } = job.snapshot.context.request;
    if (task !== undefined) return this.#remains(taskKind.machine.id, task);
    // The next job with the same key resumes from this one's record.
    if (key === undefined || (await this.#reader.newestWithKey(jobKind, key))?.id !== job.id) return false;
    return (await readResumeRecord(this.#reader, job)) !== undefined;
  }

  async #remains(kind: string, id: string): Promise<boolean> {
    return (await this.#pruning.remaining(this.#rows, { kind, id })) !== undefined;
  }

  #isLive(session: string): Promise<boolean> {
    const look = async () => {
      const itsPrompts = { kind: promptKind.machine.id, session };
      if ((await this.#rows.countActors({ states: UNFINISHED_PROMPTS, ...itsPrompts })) > 0) return true;
      const [newest] = await this.#rows.findActors({ newestFirst: true, limit: 1, ...itsPrompts });
      return newest !== undefined && !(await this.#pruning.isOld(this.#rows, newest));
    };
    const isLive = this.#liveSessions.get(session) ?? look();
    this.#liveSessions.set(session, isLive);
    return isLive;
  }
}
