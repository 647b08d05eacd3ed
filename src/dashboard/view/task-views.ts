import type { Handraise, Prompt, Task, TaskDiff, TaskState, WorkspaceLocation } from '../../index.js';
import { Board, toError, type CheckReport } from '../../internal.js';
import { excerpt } from '../../text/describe.js';
import {
  gistOf,
  gistOfSummary,
  hasUnmergedWork,
  nameOf,
  outcomeOfWork,
  waitsOnHuman,
} from '../../text/describe-task.js';
import { usageInWords } from '../../text/describe-usage.js';

export type { CheckReport, Places, ListedTask, Unattended, UnmergedWork } from '../../internal.js';

export interface BoardSummary {
  counts: Record<TaskState, number>;
  /** Archived tasks count too, and cancelled ones do not. */
  progress: { done: number; total: number };
}

export interface Card extends Pick<Task, 'id' | 'title' | 'priority' | 'assignee'> {
  name: string;
  remark: string;
  usage?: string;
  needsHuman: boolean;
  isPaused: boolean;
  hasBranch: boolean;
  isUnmerged: boolean;
  /** Only while nothing holds its attempt up. */
  runningSince?: string;
  /** When a timer will move it. */
  until?: string;
}

export interface TaskDetail {
  /** Its lists are paged, so it has none of its parents or comments, and only its latest attempt. */
  task: Task;
  /** The prompt that nobody answered, whose call an unblock can approve. */
  missed?: Prompt;
  place?: WorkspaceLocation;
  check?: CheckReport;
  /** It was done, and has a branch. */
  canMerge: boolean;
}

/** Of a worktree. */
export interface TaskChangesView {
  diff?: TaskDiff;
  diffFault?: string;
}

export async function changesOf(board: Board, task: Task): Promise<TaskChangesView> {
  // Only for a review is it a fault to have nothing to show.
  const absent = task.state === 'review' ? { diffFault: 'It has no branch on this host.' } : {};
  if (task.workspace?.type !== 'worktree') return {};
  if (task.state !== 'review' && (task.state === 'running' || !board.workspaceOf(task))) return {};
  return board.diff(task.id).then(
    (diff) => (diff ? { diff } : absent),
    (error: unknown) => ({ diffFault: toError(error).message }),
  );
}

export async function summaryOf(board: Board): Promise<BoardSummary> {
  const admin = await Board.adminOf(board);
  const [counts, archivedAsDone] = await Promise.all([board.counts(), admin.archivedAsDone()]);
  const all = Object.values(counts).reduce((sum, count) => sum + count);
  const total = all - counts.cancelled - counts.archived + archivedAsDone;
  return { counts, progress: { done: counts.done + archivedAsDone, total } };
}

export function cardOf(task: Task): Card {
  const { id, title, state, priority, assignee, attempt, summary, standing, pause } = task;
  const work = attempt && `${attempt.worker}, attempt ${attempt.number}`;
  const isObvious = (state === 'ready' && !pause) || state === 'review';
  const remark = (isObvious ? undefined : standing?.why) ?? (summary && gistOfSummary(summary)) ?? work;
  const outcome = state === 'review' || !standing ? outcomeOfWork(task) : undefined;
  return {
    id,
    priority,
    assignee,
    name: excerpt(nameOf(task), 40),
    title: excerpt(title, 160),
    remark: gistOf([outcome, remark].filter(Boolean).join(' · ')),
    usage: usageInWords(task.usage),
    needsHuman: waitsOnHuman(task),
    isPaused: pause !== undefined,
    hasBranch: task.work !== undefined,
    isUnmerged: hasUnmergedWork(task),
    runningSince: standing ? undefined : attempt?.startedAt,
    until: standing?.until,
  };
}

export async function taskDetail(hr: Handraise, task: Task): Promise<TaskDetail> {
  const board = hr.board(task.board);
  const admin = await Board.adminOf(board);
  const missed = task.block?.missed?.id;
  return {
    task: { ...task, after: [], waitingOn: [], comments: [], attempts: task.attempts.slice(-1) },
    missed: missed ? await hr.prompts.get(missed) : undefined,
    place: board.workspaceOf(task),
    check: await admin.check(task.id),
    canMerge: await admin.canMerge(task.id),
  };
}
