import { open } from 'node:fs/promises';
import type { Board, JobUsage, Task, TaskState, WorkspaceLocation } from '../../index.js';
import { excerpt } from '../../text/describe.js';
import { gistOf, nameOf, outcomeOfWork, waitsOnHuman } from '../../text/describe-task.js';
import { usageInWords } from '../../text/describe-usage.js';

export interface BoardSummary {
  name: string;
  counts: Record<TaskState, number>;
}

export interface Card extends Pick<Task, 'id' | 'title' | 'priority' | 'assignee'> {
  name: string;
  remark: string;
  usage?: string;
  needsHuman: boolean;
  isPaused: boolean;
  runningSince?: string;
}

export interface TaskDetail {
  task: Task;
  parents: Pick<Task, 'id' | 'title' | 'state'>[];
  place?: WorkspaceLocation;
}

export interface LogTail {
  text: string;
  isWhole: boolean;
}

export interface JobOutput {
  stdout: LogTail;
  stderr: LogTail;
  usage?: JobUsage;
}

const TAIL_BYTES = 64 * 1024;
const MOST_PARENTS = 100;

export function cardOf(task: Task): Card {
  const { id, title, state, priority, assignee, attempt, summary, standing, pause } = task;
  const work = attempt && `${attempt.worker}, attempt ${attempt.number}`;
  const isObvious = (state === 'ready' && !pause) || state === 'review';
  const remark = (isObvious ? undefined : standing?.why) ?? summary ?? work;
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
    runningSince: attempt?.startedAt,
  };
}

export async function taskDetail(board: Board, task: Task): Promise<TaskDetail> {
  const parents = await Promise.all(task.after.slice(0, MOST_PARENTS).map((id) => board.get(id)));
  return {
    task,
    parents: parents.flatMap((one) => (one ? { id: one.id, title: one.title, state: one.state } : [])),
    place: board.workspaceOf(task),
  };
}

export async function jobOutput(board: Board, job: string): Promise<JobOutput> {
  const paths = board.jobLogs(job);
  const [stdout, stderr, usage] = await Promise.all([
    tailOf(paths.stdout),
    tailOf(paths.stderr),
    board.jobUsage(job),
  ]);
  return { stdout, stderr, usage };
}

async function tailOf(path: string): Promise<LogTail> {
  const file = await open(path).catch((error: NodeJS.ErrnoException) => {
    // A handler writes no log, and nor does a command that has yet to start.
    if (error.code !== 'ENOENT') throw error;
  });
  if (!file) return { text: '', isWhole: true };
  try {
    const position = Math.max(0, (await file.stat()).size - TAIL_BYTES);
    const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(TAIL_BYTES), position });
    return { text: buffer.toString('utf8', 0, bytesRead), isWhole: position === 0 };
  } finally {
    await file.close();
  }
}
