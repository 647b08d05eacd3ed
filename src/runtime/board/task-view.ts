import { isoTime, type IsoTime } from '../../base/format-time.js';
import type { AttemptOutcome, Note, Workspace } from '../../machines/task/protocol.js';
import type { Usage, UsageSum } from '../../machines/task/usage.js';
import { damagedActor } from '../engine/actor-codec.js';
import { topStateOf } from '../engine/actor-kind.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { Processes } from '../engine/processes.js';
import { sessionOfTask } from '../prompts/task-session.js';
import { awaitedPrompts } from './attempt-prompts.js';
import { standingOf, type Standing } from './explain-task.js';
import { readNotes } from './notes.js';
import { orphanOf } from './orphans.js';
import { pausedTasks } from './pauses.js';
import { attemptIsUnderWay, taskKind, type StoredTask } from './task-kind.js';
import { usageOfTask } from './usage.js';

export const TASK_STATES = [
  'scheduled',
  'todo',
  'ready',
  'running',
  'review',
  'blocked',
  'done',
  'cancelled',
  'archived',
] as const;

export type TaskState = (typeof TASK_STATES)[number];

const BLOCK_KINDS = ['forHuman', 'breaker', 'escalated', 'paused'] as const;

/** An agent's own name for the conversation in which it worked. */
export interface Conversation {
  agent: string;
  id: string;
}

/** A task as people and workers see it. Its texts may come from an agent: show them as text. */
export interface Task {
  id: string;
  board: string;
  key?: string;
  title: string;
  body?: string;
  state: TaskState;
  priority: number;
  assignee?: string;
  workspace?: Workspace;
  /** Its own check, as a line for `sh`. This and `review` take the place of the board's. */
  check?: string;
  review?: boolean;
  /** The session that its attempts ask in. */
  session: string;
  addedAt: IsoTime;
  /** The ids of its parents. */
  after: string[];
  /** The parents that are not done. */
  waitingOn: { id: string; key?: string; title: string; state: TaskState }[];
  block?: {
    kind: (typeof BLOCK_KINDS)[number];
    reason: string;
    by?: string;
    /** The prompt that nobody answered. An unblock can `approve` it, or answer a question with its `note`. */
    missed?: { id: string; isQuestion: boolean };
  };
  /**
   * The usage limit that it waits for. `task` is the id of the task that met it, and an `unblock` of that one
   * ends the pause. Without `until`, nothing else does.
   */
  pause?: { agent: string; reason: string; until?: IsoTime; task: string };
  /** Summed over all its attempts. Absent before the first. */
  usage?: UsageSum;
  /** What the attempt that finished it, or sent it to review, had to say. */
  summary?: string;
  /** The attempt that is running. `prompts` has the ids of those on which it waits for a human. */
  attempt?: {
    number: number;
    worker: string;
    job?: string;
    startedAt: IsoTime;
    overdue?: true;
    prompts: string[];
    conversation?: Conversation;
    usage?: Usage;
  };
  /** It is `running` with no attempt, while its work is committed and checked. `job` has the check's output. */
  checking?: { job?: string };
  /** The commit with all its work, once an attempt in a worktree has ended well. `isEmpty` if it changed nothing. */
  work?: { commit: string; isEmpty: boolean };
  /** It is `done`, and that person is merging it. */
  merging?: { by: string };
  /** The branch that it was last merged into. */
  merged?: { into: string; commit: string; by: string; at: IsoTime };
  /** The last fifty that have ended. */
  attempts: {
    number: number;
    worker: string;
    job?: string;
    startedAt: IsoTime;
    endedAt: IsoTime;
    outcome: AttemptOutcome;
    text?: string;
    conversation?: Conversation;
    usage?: Usage;
  }[];
  comments: (Omit<Note, 'at'> & { at: IsoTime })[];
  /** Why it is not running, and what would move it. Absent while it runs unhindered, and once it is done, unless a merge was cut short. */
  standing?: Standing;
}

/** @internal Shared by the views of one list. Thousands may have the same parent, whose snapshot names them all. */
export class Seen {
  readonly parents = new Map<string, Promise<Task['waitingOn'][number]>>();
  /** By board. */
  readonly paused = new Map<string, Promise<StoredTask[]>>();
  /** With these, a view says when its dispatcher is gone. They must not be probed under the write lock. */
  readonly processes: Processes | undefined;

  constructor(processes?: Processes) {
    this.processes = processes;
  }
}

/** @internal */
export async function viewTask(reader: ActorReader, task: StoredTask, seen = new Seen()): Promise<Task> {
  const { id, snapshot } = task;
  const { spec, addedAt, parents, claim, attemptCount, attempts, block, work, merging, merged } =
    snapshot.context;
  const state = stateOf(task);
  const blockKind = block && BLOCK_KINDS.find((kind) => snapshot.matches({ blocked: kind }));
  const view: Task = {
    id,
    board: spec.board,
    key: spec.key,
    title: spec.title,
    body: snapshot.context.hasNoBody ? undefined : await reader.json(task, 'body'),
    state,
    priority: spec.priority,
    assignee: spec.assignee,
    workspace: spec.workspace && { ...spec.workspace },
    check: spec.check,
    review: spec.review,
    session: sessionOfTask(id),
    addedAt: isoTime(addedAt),
    after: [...parents],
    waitingOn: await unfinishedParents(reader, task, seen),
    block: block &&
      blockKind && {
        kind: blockKind,
        reason: block.reason,
        by: block.by,
        missed: block.missed && { id: block.missed.id, isQuestion: Boolean(block.missed.isQuestion) },
      },
    pause: await pauseOf(reader, task, seen),
    usage: usageOfTask(task),
    summary: summaryOf(task),
    attempt:
      claim && attemptIsUnderWay(task)
        ? {
            number: attemptCount,
            worker: claim.worker,
            job: claim.job?.id,
            startedAt: isoTime(claim.startedAt),
            overdue: snapshot.matches({ running: { claimed: 'overdue' } }) || undefined,
            prompts: await awaitedPrompts(reader, task),
            conversation: claim.conversation && { ...claim.conversation },
            usage: claim.usage && { ...claim.usage },
          }
        : undefined,
    checking: snapshot.matches({ running: 'checking' })
      ? { job: snapshot.matches({ running: { checking: 'underWay' } }) ? claim?.job?.id : undefined }
      : undefined,
    work: work && { ...work },
    merging: merging && { by: merging.by },
    merged: merged && { ...merged, at: isoTime(merged.at) },
    attempts: attempts.map(
      ({ number, worker, job, startedAt, endedAt, outcome, text, conversation, usage }) => ({
        number,
        worker,
        job,
        startedAt: isoTime(startedAt),
        endedAt: isoTime(endedAt),
        outcome,
        text,
        conversation: conversation && { ...conversation },
        usage: usage && { ...usage },
      }),
    ),
    comments: (await readNotes(reader, task)).map((note) => ({ ...note, at: isoTime(note.at) })),
    standing: undefined,
  };
  view.standing = standingOf(task, view, seen.processes && (await orphanOf(reader, seen.processes, task)));
  return view;
}

/** @internal */
export function stateOf({ row }: StoredTask): TaskState {
  const top = topStateOf(row.state);
  const state = TASK_STATES.find((name) => name === top);
  if (!state) throw damagedActor(row, `it is stored in the state "${row.state}"`);
  return state;
}

/** @internal */
export function summaryOf({ snapshot }: StoredTask): string | undefined {
  return snapshot.hasTag('done') || snapshot.matches('review')
    ? snapshot.context.attempts.at(-1)?.text
    : undefined;
}

/** Only a dispatcher knows which agent a ready task would get. It is taken to be that of its assignee's other tasks. */
async function pauseOf(reader: ActorReader, task: StoredTask, seen: Seen): Promise<Task['pause']> {
  const { board, assignee } = task.snapshot.context.spec;
  let holder = task.snapshot.hasTag('pausesAgent') ? task : undefined;
  if (task.snapshot.hasTag('claimable')) {
    const paused = seen.paused.get(board) ?? pausedTasks(reader, board);
    seen.paused.set(board, paused);
    const endOf = ({ snapshot }: StoredTask) => snapshot.context.pause?.until ?? Number.MAX_SAFE_INTEGER;
    [holder] = (await paused)
      .filter(({ snapshot: { context } }) => [context.spec.assignee, context.pause?.agent].includes(assignee))
      .toSorted((one, other) => endOf(other) - endOf(one));
  }
  const pause = holder?.snapshot.context.pause;
  if (!holder || !pause) return undefined;
  const { agent, reason, until } = pause;
  return { agent, reason, until: until === undefined ? undefined : isoTime(until), task: holder.id };
}

async function unfinishedParents(
  reader: ActorReader,
  { snapshot }: StoredTask,
  { parents: seen }: Seen,
): Promise<Task['waitingOn']> {
  const read = async (id: string) => {
    const parent = await reader.get(taskKind, id).catch((error: unknown) => reader.skipIfDamaged(error));
    const { key, title = '(damaged)' } = parent?.snapshot.context.spec ?? {};
    return { id, key, title, state: parent ? stateOf(parent) : 'todo' };
  };
  return Promise.all(
    snapshot.context.waitingOn.map(async (id) => {
      const parent = seen.get(id) ?? read(id);
      seen.set(id, parent);
      return { ...(await parent) };
    }),
  );
}
