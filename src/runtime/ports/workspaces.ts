import type { Workspace } from '../../machines/task/protocol.js';

export interface WorkspaceUser {
  id: string;
  title: string;
  workspace: Workspace;
}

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
}

/** The port for the folders that workers run in. Any process may call it for the same task. */
export interface Workspaces {
  /**
   * Makes the task's folder, or finds it as an earlier attempt left it, and returns its path. A worktree
   * starts from the work of those `parents` that have one in the same repository. It rejects with a message
   * for a human, as on a conflict between parents, and the task is then blocked with that message.
   * The next call finishes what a stopped one has left.
   */
  prepare(task: WorkspaceUser, parents: readonly WorkspaceUser[], limits: StepLimits): Promise<string>;

  /** Rejects with a message for a human if `prepare` could not even begin. It changes nothing. */
  check(workspace: Workspace): Promise<void>;

  /** Where `prepare` puts the task's folder, whether or not it has yet. */
  placeOf(task: WorkspaceUser): WorkspaceLocation;

  /** Whether something that `prepare` made is still there. */
  isLeft(task: WorkspaceUser): boolean;

  /** Removes what `prepare` made, unless that would lose work. Returns why it kept something, and never rejects. */
  cleanUp(task: WorkspaceUser): Promise<string | undefined>;
}
