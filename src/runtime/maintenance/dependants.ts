import { taskKind } from '../board/task-kind.js';
import { statesTagged } from '../engine/actor-kind.js';
import { ActorReader } from '../engine/actor-reader.js';
import type { ActorRow, StoreReader } from '../engine/store.js';
import { jobKind, type StoredJob } from '../jobs/job-kind.js';
import { readResumeRecord } from '../jobs/job-reporter.js';
import { notificationKind } from '../notify/notification-kind.js';
import { isExtension } from '../prompts/iteration-limit.js';
import { promptKind, type StoredPrompt } from '../prompts/prompt-kind.js';
import { isTaskSession, taskOfSession } from '../prompts/task-session.js';
import type { Pruning } from './pruning.js';

const UNFINISHED_PROMPTS = ['open', 'owned', 'needsHuman'].flatMap((tag) =>
  statesTagged(promptKind.machine, tag),
);

/** What may still depend on a finished actor other than a task, as one transaction sees it. */
export class Dependants {
  readonly #pruning: Pruning;
  readonly #rows: StoreReader;
  readonly #reader: ActorReader;
  readonly #liveSessions = new Map<string, Promise<boolean>>();

  constructor(pruning: Pruning, rows: StoreReader) {
    this.#pruning = pruning;
    this.#rows = rows;
    this.#reader = new ActorReader(rows, pruning.txContext);
  }

  /** Whether anything still needs the actor. Throws `actor_damaged`. */
  async need(row: ActorRow): Promise<boolean> {
    const { codec } = this.#pruning.txContext;
    if (row.kind === promptKind.machine.id) return this.#needPrompt(codec.decode(promptKind, row));
    if (row.kind === jobKind.machine.id) return this.#needJob(codec.decode(jobKind, row));
    if (row.kind !== notificationKind.machine.id) return false;
    // Without its notification, an item that is still in the inbox would be announced again.
    const { kind, id } = codec.decode(notificationKind, row).snapshot.context.about;
    return this.#remains(kind, id);
  }

  async #needPrompt(prompt: StoredPrompt): Promise<boolean> {
    const { kind, session, tool, identity } = prompt.snapshot.context.request;
    if (isTaskSession(session) && (await this.#remains(taskKind.machine.id, taskOfSession(session))))
      return true;
    if (kind !== 'ask' || tool !== undefined || identity === undefined) return false;
    // A loop's iteration limit is the sum of its extensions.
    return (await this.#isLive(session)) && isExtension(await this.#reader.json(prompt, 'input'));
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
