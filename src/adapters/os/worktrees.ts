import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { toError } from '../../base/error.js';

const OUTPUT_LIMIT_BYTES = 16 * 1024 * 1024;

/** For the commits that handraise makes. They need no identity, key or hook of the user's. */
const AS_HANDRAISE = [
  'user.name=handraise',
  'user.email=handraise@localhost',
  'commit.gpgsign=false',
].flatMap((setting) => ['-c', setting]);

export interface Worktree {
  taskId: string;
  title: string;
  repository: string;
  base?: string;
  path: string;
}

export const branchOf = ({ taskId }: Worktree) => `handraise/${taskId}`;

const hasBranch = (tree: Worktree) =>
  gitSucceeds(tree.repository, 'rev-parse', '--verify', `refs/heads/${branchOf(tree)}`);

const isCheckedOut = ({ path }: Worktree) => existsSync(join(path, '.git'));

/** Makes the worktree if need be, and merges in whatever of its parents' work it lacks. */
export function prepareWorktree(tree: Worktree, parents: readonly Worktree[]): Promise<void> {
  return withRepositoryLock(tree.repository, async (gitFolder) => {
    if (!isCheckedOut(tree)) await checkOut(tree);
    for (const parent of parents) {
      if ((await gitFolderOf(parent.repository).catch(() => '')) === gitFolder && (await hasBranch(parent)))
        await merge(parent, tree);
    }
  });
}

/** The branch stays, since it holds the work. Git itself refuses to remove a worktree with uncommitted changes. */
export async function removeWorktree(tree: Worktree): Promise<string | undefined> {
  if (!existsSync(tree.path)) return undefined;
  try {
    return await withRepositoryLock(tree.repository, async () => {
      if (await git(tree.path, 'status', '--porcelain', '--untracked-files=normal'))
        return `${tree.path} has uncommitted work.`;
      if (!(await git(tree.path, 'for-each-ref', '--count=1', '--contains', 'HEAD', 'refs/heads')))
        return `${tree.path} has commits that are on no branch.`;
      await git(tree.repository, 'worktree', 'remove', tree.path);
      return undefined;
    });
  } catch (error) {
    return `${tree.path} could not be removed: ${toError(error).message}`;
  }
}

async function checkOut(tree: Worktree): Promise<unknown> {
  const { repository, path, base = 'HEAD' } = tree;
  // `--force` lets it take the place of a worktree whose folder was deleted by hand.
  if (await hasBranch(tree)) return git(repository, 'worktree', 'add', '--force', path, branchOf(tree));
  const commit = `${base}^{commit}`;
  const start = await git(repository, 'rev-parse', '--verify', '--end-of-options', commit).catch(() => {
    throw new Error(`${repository} has no commit "${base}" to start from.`);
  });
  return git(repository, 'worktree', 'add', '-b', branchOf(tree), path, start);
}

async function merge(parent: Worktree, child: Worktree): Promise<void> {
  const work = await workOf(parent);
  if (await gitSucceeds(child.path, 'merge-base', '--is-ancestor', work, 'HEAD')) return;
  const wasMerging = await gitSucceeds(child.path, 'rev-parse', '--verify', 'MERGE_HEAD');
  try {
    const message = `Merge the work of "${parent.title}"`;
    await git(child.path, ...AS_HANDRAISE, 'merge', '--ff', '--no-verify', '-m', message, work);
  } catch (cause) {
    const files = (await git(child.path, 'diff', '--name-only', '--diff-filter=U'))
      .split('\n')
      .filter(Boolean);
    // A merge that a human has begun is theirs to finish.
    if (!wasMerging) await gitSucceeds(child.path, 'merge', '--abort');
    const why =
      files.length > 0
        ? `conflicts in ${files.slice(0, 10).join(', ')}`
        : `cannot be merged: ${toError(cause).message}`;
    throw new Error(
      `The work of "${parent.title}" ${why}. In ${child.path}, run "git merge ${work}" and commit, then unblock the task.`,
      { cause },
    );
  }
}

/** The commit with all of a finished task's work. Many agents leave theirs uncommitted, or on another branch. */
async function workOf(tree: Worktree): Promise<string> {
  if (!isCheckedOut(tree)) return git(tree.repository, 'rev-parse', `refs/heads/${branchOf(tree)}`);
  // Adding unmerged files would commit their conflict markers.
  if (await git(tree.path, 'ls-files', '--unmerged')) {
    throw new Error(
      `"${tree.title}" left conflicts in ${tree.path}. Resolve them there, then unblock the task.`,
    );
  }
  if (await git(tree.path, 'status', '--porcelain', '--untracked-files=normal')) {
    await git(tree.path, 'add', '--all');
    await git(tree.path, ...AS_HANDRAISE, 'commit', '--no-verify', '-m', tree.title);
  }
  return git(tree.path, 'rev-parse', 'HEAD');
}

async function gitFolderOf(repository: string): Promise<string> {
  return git(repository, 'rev-parse', '--path-format=absolute', '--git-common-dir');
}

/** Git fails now and then when two processes add worktrees at once. A lost lock risks no more, so it is ignored. */
async function withRepositoryLock<T>(
  repository: string,
  change: (gitFolder: string) => Promise<T>,
): Promise<T> {
  const gitFolder = await gitFolderOf(repository);
  const { lock } = await import('proper-lockfile');
  const unlock = await lock(gitFolder, {
    lockfilePath: resolve(gitFolder, 'handraise.lock'),
    retries: { retries: 6000, minTimeout: 10, maxTimeout: 100 },
    onCompromised: () => {},
  });
  try {
    return await change(gitFolder);
  } finally {
    await unlock().catch(() => {});
  }
}

/** Runs git in a folder, with no shell, and gives its output. It rejects with git's own words. */
async function git(folder: string, ...args: string[]): Promise<string> {
  // Set inside a git hook, these would point every command at the hook's repository.
  const env = { ...process.env, GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };
  try {
    const { stdout } = await promisify(execFile)('git', ['-C', folder, ...args], {
      env,
      maxBuffer: OUTPUT_LIMIT_BYTES,
    });
    return stdout.trim();
  } catch (cause) {
    const error = toError(cause);
    const said = 'stderr' in error && typeof error.stderr === 'string' ? error.stderr.trim() : '';
    throw new Error(said || error.message, { cause });
  }
}

const gitSucceeds = (folder: string, ...args: string[]): Promise<boolean> =>
  git(folder, ...args).then(
    () => true,
    () => false,
  );
