import { existsSync } from 'node:fs';
import { mkdir, rmdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Workspaces, WorkspaceUser } from '../../runtime/ports/workspaces.js';
import { Git } from './git.js';
import { branchOf, checkRepository, prepareWorktree, removeWorktree, type Worktree } from './worktrees.js';

/** Scratch folders and worktrees lie under `root`, each named for its task. */
export function systemWorkspaces(root: string): Workspaces {
  const pathOf = ({ id }: WorkspaceUser) => join(root, id);
  const worktreeOf = (task: WorkspaceUser): Worktree | undefined => {
    const { id: taskId, title, workspace } = task;
    if (workspace.type !== 'worktree') return undefined;
    return { taskId, title, repository: workspace.repository, base: workspace.base, path: pathOf(task) };
  };

  return {
    async prepare(task, parents, limits) {
      const { workspace } = task;
      if (workspace.type === 'folder') {
        const stats = await stat(workspace.path).catch(() => undefined);
        if (!stats?.isDirectory()) throw new Error(`There is no folder ${workspace.path}.`);
        return workspace.path;
      }
      const worktree = worktreeOf(task);
      await mkdir(worktree ? root : pathOf(task), { recursive: true, mode: 0o700 });
      const parentTrees = parents.flatMap((parent) => worktreeOf(parent) ?? []);
      if (worktree) await prepareWorktree(new Git(limits), worktree, parentTrees);
      return pathOf(task);
    },

    async check(workspace) {
      // A folder may be made by an earlier task.
      if (workspace.type === 'worktree') await checkRepository(new Git(), workspace);
    },

    placeOf(task) {
      const worktree = worktreeOf(task);
      const folder = task.workspace.type === 'folder' ? task.workspace.path : pathOf(task);
      return { folder, branch: worktree && branchOf(worktree) };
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
