import { existsSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { toError } from '../../base/error.js';
import { commitWork, findNestedRepository, updateSubmodules, WorkLeftBehind } from './commit-work.js';
import { takeLock } from './folder-lock.js';
import { Git, StepFailed, unlessFailed } from './git.js';

export interface Worktree {
  taskId: string;
  title: string;
  repository: string;
  base?: string;
  path: string;
}

type Origin = Pick<Worktree, 'repository' | 'base'>;

/** Exists until the worktree has its files and its hook has run, so that the next attempt finishes what was cut short. */
const unfinishedMark = ({ path }: Worktree) => `${path}.unfinished`;

/** Exists if the repository has a branch named `handraise`, beside which git allows no `handraise/ID`. */
const flatBranchMark = ({ path }: Worktree) => `${path}.flat-branch`;

export const branchOf = (tree: Worktree) =>
  `handraise${existsSync(flatBranchMark(tree)) ? '-' : '/'}${tree.taskId}`;

const tipOf = (git: Git, repository: string, branch: string) =>
  git.ask(repository, 'rev-parse', '--verify', `refs/heads/${branch}`);

const isCheckedOut = ({ path }: Worktree) => existsSync(join(path, '.git'));

const isAncestor = (git: Git, folder: string, older: string, newer: string) =>
  git.succeeds(folder, 'merge-base', '--is-ancestor', older, newer);

/** Makes the worktree if need be, and merges in whatever of its parents' work it lacks. */
export async function prepareWorktree(git: Git, tree: Worktree, parents: readonly Worktree[]): Promise<void> {
  const gitFolder = await gitFolderOf(git, tree.repository);
  if (!isCheckedOut(tree)) await withRepositoryLock(git, gitFolder, () => register(git, tree));
  if (existsSync(unfinishedMark(tree))) await checkOut(git, tree);
  for (const parent of parents) {
    if ((await gitFolderOf(git, parent.repository).catch(unlessFailed)) !== gitFolder) continue;
    const work = await withWorktreeLock(git, parent, () => workOf(git, parent, tree, gitFolder));
    if (work && !(await isAncestor(git, tree.path, work, 'HEAD'))) await merge(git, parent, work, tree);
  }
}

/** The branch stays, since it holds the work. Gives the reason if the worktree stays too. */
export async function removeWorktree(tree: Worktree): Promise<string | undefined> {
  if (!existsSync(tree.path)) return undefined;
  const git = new Git();
  try {
    return await withWorktreeLock(git, tree, async () => {
      const isBare = existsSync(unfinishedMark(tree)) && readdirSync(tree.path).length === 1;
      const wouldLose = isBare ? undefined : await moveWorkToBranch(git, tree);
      if (wouldLose) return `${tree.path} has ${wouldLose}.`;
      await withRepositoryLock(git, await gitFolderOf(git, tree.repository), () =>
        git.run(tree.repository, 'worktree', 'remove', ...(isBare ? ['--force'] : []), tree.path),
      );
      rmSync(unfinishedMark(tree), { force: true });
      return undefined;
    });
  } catch (error) {
    return `${tree.path} could not be removed: ${toError(error).message}`;
  }
}

/** Rejects with what is wrong with git, the repository or the base. */
export async function checkRepository(git: Git, tree: Origin): Promise<void> {
  await gitFolderOf(git, tree.repository);
  await git.requireVersion();
  await startOf(git, tree);
}

async function startOf(git: Git, { repository, base = 'HEAD' }: Origin): Promise<string> {
  const start =
    !base.startsWith('-') && (await git.ask(repository, 'rev-parse', '--verify', `${base}^{commit}`));
  if (!start) throw new Error(`${repository} has no commit "${base}" to start from.`);
  return start;
}

/** Takes only a moment. The files and the hook can take any time, so they come after the repository's lock. */
async function register(git: Git, tree: Worktree): Promise<void> {
  const { repository, path } = tree;
  if (await tipOf(git, repository, 'handraise')) writeFileSync(flatBranchMark(tree), '');
  const branch = branchOf(tree);
  // `--force` lets it take the place of a worktree whose folder was deleted by hand.
  const from = (await tipOf(git, repository, branch))
    ? ['--force', path, branch]
    : ['-b', branch, path, await startOf(git, tree)];
  writeFileSync(unfinishedMark(tree), '');
  await git.run(repository, 'worktree', 'add', '--no-checkout', ...from);
}

/** The rest of what `git worktree add` does. */
async function checkOut(git: Git, tree: Worktree): Promise<void> {
  const { repository, path } = tree;
  const index = await indexOf(git, tree);
  // Once the files are there, a human may have been at work on them.
  if (!existsSync(index)) {
    rmSync(`${index}.lock`, { force: true });
    await git.run(path, 'reset', '--hard', '--quiet');
  }
  const head = await git.run(path, 'rev-parse', 'HEAD');
  try {
    await git.runHook(repository, path, 'post-checkout', '0'.repeat(head.length), head, '1');
  } catch (cause) {
    const mend = `Unblocking the task runs the hook again, unless you first delete ${unfinishedMark(tree)}.`;
    throw new Error(`${toError(cause).message} ${mend}`, { cause });
  }
  rmSync(unfinishedMark(tree));
}

async function merge(git: Git, parent: Worktree, work: string, { path }: Worktree): Promise<void> {
  const before = await git.run(path, 'rev-parse', 'HEAD');
  const wasMerging = await git.succeeds(path, 'rev-parse', '--verify', 'MERGE_HEAD');
  try {
    await git.run(path, 'merge', '--ff', '--no-verify', '-m', `Merge the work of "${parent.title}"`, work);
  } catch (cause) {
    if (!(cause instanceof StepFailed)) throw cause;
    await git.requireVersion();
    const files = await git.list(path, 'diff', '--name-only', '--diff-filter=U');
    // A merge that a human has begun is theirs to finish.
    if (!wasMerging) await git.succeeds(path, 'merge', '--abort');
    const why =
      files.length > 0
        ? `conflicts in ${files.slice(0, 10).join(', ')}.`
        : `cannot be merged: ${cause.message}`;
    throw new Error(
      `The work of "${parent.title}" ${why} In ${path}, run "git merge ${work}" and commit, then unblock the task.`,
      { cause },
    );
  }
  await updateSubmodules(git, path, before);
  // It may install what the merge has made necessary. Git too ignores its failure.
  await git.runHook(path, path, 'post-merge', '0').catch(unlessFailed);
}

/** The commit with all of a finished task's work. Many agents leave theirs uncommitted, or on another branch. */
async function workOf(
  git: Git,
  tree: Worktree,
  heir: Worktree,
  gitFolder: string,
): Promise<string | undefined> {
  const { path, title } = tree;
  const tip = await tipOf(git, tree.repository, branchOf(tree));
  const isEmpty = !existsSync(path) || readdirSync(path).length === 0;
  // A worktree that never got all its files would seem to have deleted them.
  if (isEmpty || (existsSync(unfinishedMark(tree)) && !existsSync(await indexOf(git, tree)))) return tip;
  try {
    if (!isCheckedOut(tree) || (await gitFolderOf(git, path)) !== gitFolder) {
      throw new WorkLeftBehind(
        `removed or replaced ${join(path, '.git')}. Commit its work to ${branchOf(tree)}, and remove the folder`,
      );
    }
    await commitWork(git, path, title, heir.path);
    if (tip && (await isAncestor(git, path, 'HEAD', tip))) return tip;
    if (tip && (await hasOwnWork(git, path, tip, heir))) {
      throw new WorkLeftBehind(
        `left work on ${branchOf(tree)} that the commit checked out in ${path} lacks. Merge that branch there, or delete it`,
      );
    }
  } catch (cause) {
    if (!(cause instanceof WorkLeftBehind)) throw cause;
    throw new Error(`"${title}" ${cause.message}, then unblock the task.`, { cause });
  }
  return git.run(path, 'rev-parse', 'HEAD');
}

/** Whether `tip` has a change that neither the worktree nor its heir has. One that was rebased counts as the same. */
async function hasOwnWork(git: Git, path: string, tip: string, heir: Worktree): Promise<boolean> {
  const inherited = await git.run(heir.path, 'rev-parse', 'HEAD');
  const unmatched = ['--cherry-pick', '--right-only', '--no-merges', `HEAD...${tip}`, `^${inherited}`];
  return (await git.run(path, 'rev-list', '--max-count=1', ...unmatched)) !== '';
}

/** A checkout writes this file last. */
const indexOf = async (git: Git, { path }: Worktree) =>
  resolve(path, await git.run(path, 'rev-parse', '--git-path', 'index'));

/** Once the worktree is gone, a child finds only the task's branch. Gives what that cannot hold. */
async function moveWorkToBranch(git: Git, tree: Worktree): Promise<string | undefined> {
  const { path } = tree;
  if (await git.run(path, 'status', '--porcelain', '--untracked-files=normal', '--ignore-submodules=none'))
    return 'uncommitted work';
  if (!(await git.run(path, 'for-each-ref', '--count=1', '--contains', 'HEAD', 'refs/heads')))
    return 'commits that are on no branch';
  const nested = await findNestedRepository(git, path);
  if (nested) return `a repository of its own in ${nested}`;
  const branch = branchOf(tree);
  const tip = await tipOf(git, path, branch);
  if (tip && (await isAncestor(git, path, 'HEAD', tip))) return undefined;
  if (tip && !(await isAncestor(git, path, tip, 'HEAD'))) return `work that has diverged from ${branch}`;
  await git.run(path, 'branch', '--force', branch, 'HEAD');
  return undefined;
}

// `--path-format=absolute` needs git 2.31.
async function gitFolderOf(git: Git, folder: string): Promise<string> {
  const relative = await git.run(folder, 'rev-parse', '--git-common-dir');
  return realpathSync(resolve(realpathSync(folder), relative));
}

/** Git fails now and then when two processes add worktrees at once. */
const withRepositoryLock = <T>(git: Git, gitFolder: string, change: () => Promise<T>) =>
  withLock(git, join(gitFolder, 'handraise.lock'), change);

/** Two children may come for one parent's work at once. */
const withWorktreeLock = <T>(git: Git, { path }: Worktree, change: () => Promise<T>) =>
  withLock(git, `${path}.lock`, change);

async function withLock<T>(git: Git, path: string, change: () => Promise<T>): Promise<T> {
  const unlock = await takeLock(path, git.signal).catch((cause: unknown) => {
    throw new Error(`The lock ${path} could not be taken. ${toError(cause).message}`, { cause });
  });
  return change().finally(unlock);
}
