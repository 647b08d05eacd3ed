import { existsSync } from 'node:fs';
import { mkdir, rmdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Workspaces, WorkspaceUser } from '../../runtime/ports/workspaces.js';
import { lineToNoteByProducts } from './by-products.js';
import { Git } from './git.js';
import { diffWorktree } from './worktree-diff.js';
import { listOfCopies } from './worktree-extras.js';
import { checkedOutBranch, mergeWorktrees } from './worktree-merge.js';
import {
  branchOf,
  checkRepository,
  prepareWorktree,
  removeWorktree,
  saveWork,
  workOn,
  type Worktree,
} from './worktrees.js';

/** Scratch folders and worktrees lie under `root`, each named for its task. */
export function systemWorkspaces(root: string): Workspaces {
  const pathOf = ({ id }: WorkspaceUser) => join(root, id);
  const worktreeOf = (task: WorkspaceUser): Worktree | undefined => {
    const { id: taskId, title, workspace, commit } = task;
    if (workspace.type !== 'worktree') return undefined;
    return {
      taskId,
      title,
      commit,
      repository: workspace.repository,
      base: workspace.base,
      path: pathOf(task),
    };
  };
  const folderOf = (task: WorkspaceUser) =>
    task.workspace.type === 'folder' ? task.workspace.path : pathOf(task);

  return {
    async prepare(task, parents, limits, extras) {
      const { workspace } = task;
      if (workspace.type === 'folder') {
        const stats = await stat(workspace.path).catch(() => undefined);
        if (!stats?.isDirectory()) throw new Error(`There is no folder ${workspace.path}.`);
        return workspace.path;
      }
      const worktree = worktreeOf(task);
      await mkdir(worktree ? root : pathOf(task), { recursive: true, mode: 0o700 });
      const parentTrees = parents.flatMap((parent) => worktreeOf(parent) ?? []);
      if (worktree) await prepareWorktree(new Git(limits), worktree, parentTrees, extras);
      return pathOf(task);
    },

    async save(task, limits) {
      if (!existsSync(folderOf(task))) throw new Error(`Its workspace ${folderOf(task)} is gone.`);
      const worktree = worktreeOf(task);
      return worktree && saveWork(new Git(limits), worktree);
    },

    lineAfterCheck: (task) => worktreeOf(task) && lineToNoteByProducts(pathOf(task)),

    async tipOf(task, limits) {
      const worktree = worktreeOf(task);
      return worktree && workOn(new Git(limits), worktree);
    },

    async diff(task, reviewed, limits) {
      const worktree = worktreeOf(task);
      return worktree && diffWorktree(new Git(limits), worktree, reviewed);
    },

    merge(tasks, into, limits) {
      const trees = tasks.flatMap((task) => {
        const worktree = worktreeOf(task);
        return worktree ? { ...worktree, mergedInto: task.mergedInto } : [];
      });
      return mergeWorktrees(new Git(limits), trees, into);
    },

    checkedOutIn: (repository) => checkedOutBranch(new Git(), repository),

    isHere: (task) =>
      task.workspace.type === 'folder' || existsSync(pathOf(task)) || existsSync(listOfCopies(pathOf(task))),

    async check(workspace) {
      // A folder may be made by an earlier task.
      if (workspace.type === 'worktree') await checkRepository(new Git(), workspace);
    },

    placeOf(task) {
      const worktree = worktreeOf(task);
      return { folder: folderOf(task), branch: worktree && branchOf(worktree) };
    },

    isLeft: (task) => existsSync(pathOf(task)),

    async cleanUp(task) {
      const worktree = worktreeOf(task);
      if (worktree) return removeWorktree(worktree);
      if (task.workspace.type === 'folder') return undefined;
      // Nothing in a scratch folder is committed anywhere, so only an empty one goes.
      return rmdir(pathOf(task)).then(
        () => undefined,
        ({ code }: NodeJS.ErrnoException) =>
          code === 'ENOENT' ? undefined : `${pathOf(task)} has files in it.`,
      );
    },
  };
}
