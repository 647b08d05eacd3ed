import type { SavedWork, Workspace } from '../../machines/task/protocol.js';

export interface WorkspaceUser {
  id: string;
  title: string;
  workspace: Workspace;
  /** The commit with its finished work. A task that the first release finished has none. */
  commit?: string;
}

/** What a new worktree gets besides its tracked files. */
export interface WorktreeExtras {
  copy: readonly string[];
  setup?: string;
}

/** The changes between two commits. Paths and the patch are a worker's text. */
export interface Changes {
  /** The commit that they are measured from. */
  from: string;
  /** The first thousand. A binary file has no counts of lines. */
  files: {
    path: string;
    renamedFrom?: string;
    added?: number;
    removed?: number;
    omitted?: 'binary' | 'large';
  }[];
  fileCount: number;
  /** It lacks the files that are `omitted`, and those that are not listed. */
  patch: string;
}

export interface TaskDiff {
  /** What was compared. Give it to `accept`. */
  commit: string;
  /** The task's own changes, without those of its parents. */
  own: Changes;
  /** Since a human last requested changes. */
  sinceReview?: Changes;
  /** The first hundred paths in its worktree that differ from the commit, and so are no part of it. */
  uncommitted: string[];
  /** How many there are in all. */
  uncommittedCount: number;
}

export interface MergeCandidate extends WorkspaceUser {
  /** It is left out if this is the branch to merge into. */
  mergedInto?: string;
}

export interface MergedWork {
  id: string;
  into: string;
  commit: string;
  /** The task's branch, if that has later commits, which were not merged. */
  ahead?: string;
}

/** A `reason` says what stands in the way, and what to do. */
export type MergeResult =
  | {
      status: 'merged';
      tasks: MergedWork[];
      /** The ids of tasks that were left out as merged before, and whose commits the branch no longer has. */
      missing?: string[];
    }
  | { status: 'conflict' | 'dirty' | 'refused'; reason: string };

/** Where a task's work is. */
export interface WorkspaceLocation {
  folder: string;
  /** For a worktree. */
  branch?: string;
}

/** What ends a program that readies a workspace, such as git or a hook, with all that it has started. */
export interface StepLimits {
  /** Its reason is shown to a human. */
  signal?: AbortSignal;
  /** From SIGTERM to SIGKILL. */
  graceMs: number;
  /** How long it may go with no output and no CPU use. */
  wedgedAfterMs: number;
  /** How long it may run at all. */
  stepTimeLimitMs: number;
}

/** The port for the folders that workers run in. Any process may call it for the same task. */
export interface Workspaces {
  /**
   * Makes the task's folder, or finds it as an earlier attempt left it, and returns its path. A worktree
   * starts from the work of those `parents` that have one in the same repository. It rejects with a message
   * for a human, as on a conflict between parents, and the task is then blocked with that message.
   * The next call finishes what a stopped one has left.
   */
  prepare(
    task: WorkspaceUser,
    parents: readonly WorkspaceUser[],
    limits: StepLimits,
    extras: WorktreeExtras,
  ): Promise<string>;

  /**
   * Puts all that a worker has left in a worktree on the task's branch. Other workspaces give nothing.
   * It rejects with a message for a human, which names what cannot be committed.
   */
  save(task: WorkspaceUser, limits: StepLimits): Promise<SavedWork | undefined>;

  /** A line for `sh`, for the end of a check's job. It keeps the files that the check has made out of the next `save`. */
  lineAfterCheck(task: WorkspaceUser): string | undefined;

  /** What the task's branch has now. Nothing if there is no such branch on this host. */
  tipOf(task: WorkspaceUser, limits: StepLimits): Promise<SavedWork | undefined>;

  /** Of `task.commit`, or else of the branch. Nothing if this host has neither. It changes nothing. */
  diff(task: WorkspaceUser, reviewed: string | undefined, limits: StepLimits): Promise<TaskDiff | undefined>;

  /** Merges all, in order, or none. By default into the branch that each one's repository has checked out. */
  merge(tasks: readonly MergeCandidate[], into: string | undefined, limits: StepLimits): Promise<MergeResult>;

  /** The branch that a repository has checked out. Nothing if it is on none, or is not on this host. */
  checkedOutIn(repository: string): Promise<string | undefined>;

  /** Whether `prepare` ran on this host, if it makes anything for the task. */
  isHere(task: WorkspaceUser): boolean;

  /** Rejects with a message for a human if `prepare` could not even begin. It changes nothing. */
  check(workspace: Workspace): Promise<void>;

  /** Where `prepare` puts the task's folder, whether or not it has yet. */
  placeOf(task: WorkspaceUser): WorkspaceLocation;

  /** Whether something that `prepare` made is still there. */
  isLeft(task: WorkspaceUser): boolean;

  /** Removes what `prepare` made, unless that would lose work. Returns why it kept something, and never rejects. */
  cleanUp(task: WorkspaceUser): Promise<string | undefined>;
}
