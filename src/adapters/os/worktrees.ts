import { existsSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { toError } from '../../base/error.js';
import type { SavedWork } from '../../machines/task/protocol.js';
import type { WorktreeExtras } from '../../runtime/ports/workspaces.js';
import { byProductsIn, indexOfByProducts, lineToNoteByProducts } from './by-products.js';
import {
  commitWork,
  findNestedRepository,
  messageOf,
  namedFiles,
  updateSubmodules,
  WorkLeftBehind,
} from './commit-work.js';
import { takeLock } from './folder-lock.js';
import { Git, StepFailed, unlessFailed } from './git.js';
import { checkNoStrayWork, hasOwnWork } from './stray-work.js';
import {
  addSubmodules,
  copiesIn,
  copyUntrackedFiles,
  hasUnpushedSubmodule,
  listOfCopies,
} from './worktree-extras.js';

export interface Worktree {
  taskId: string;
  title: string;
  repository: string;
  base?: string;
  path: string;
  /** Its finished work. */
  commit?: string;
}

type Origin = Pick<Worktree, 'repository' | 'base'>;

/** Exists until the worktree has its files and its hook has run, so that the next attempt finishes what was cut short. */
const unfinishedMark = ({ path }: Worktree) => `${path}.unfinished`;

/** Exists until the worktree also has its parents' work and its submodules, and `board.setup` has run. */
const unreadyMark = ({ path }: Worktree) => `${path}.unready`;
/** In that mark, if no worker has been on the branch. */
const NEW_BRANCH = 'new';

/** A commit with what the task was given: its start, and its parents' work. */
const baseRef = ({ taskId }: Worktree) => `refs/handraise-base/${taskId}`;

/** Exists if the repository has a branch named `handraise`, beside which git allows no `handraise/ID`. */
const flatBranchMark = ({ path }: Worktree) => `${path}.flat-branch`;

export const branchOf = (tree: Worktree) =>
  `handraise${existsSync(flatBranchMark(tree)) ? '-' : '/'}${tree.taskId}`;

export const tipOf = (git: Git, repository: string, branch: string) =>
  git.ask(repository, 'rev-parse', '--verify', `refs/heads/${branch}`);

export const isCheckedOut = ({ path }: Worktree) => existsSync(join(path, '.git'));

export const isAncestor = (git: Git, folder: string, older: string, newer: string) =>
  git.succeeds(folder, 'merge-base', '--is-ancestor', older, newer);

/** Makes the worktree if need be, and merges in whatever of its parents' work it lacks. */
export async function prepareWorktree(
  git: Git,
  tree: Worktree,
  parents: readonly Worktree[],
  { copy, setup }: WorktreeExtras,
): Promise<void> {
  const { repository, path } = tree;
  const gitFolder = await gitFolderOf(git, repository);
  // The last attempt's work may still be on its way to the branch.
  if (isCheckedOut(tree)) await withWorktreeLock(git, tree, async () => {});
  else await withRepositoryLock(git, gitFolder, () => register(git, tree));
  if (existsSync(unfinishedMark(tree))) await checkOut(git, tree, copy);
  for (const parent of parents) {
    if ((await gitFolderOf(git, parent.repository).catch(unlessFailed)) !== gitFolder) continue;
    const work = parent.commit ?? (await saveWork(git, parent))?.commit;
    if (!work) continue;
    if (!(await isAncestor(git, path, work, 'HEAD'))) await merge(git, parent, work, tree);
    await addToBase(git, tree, work);
  }
  if (!existsSync(unreadyMark(tree))) return;
  if (readFileSync(unreadyMark(tree), 'utf8') === NEW_BRANCH)
    await git.run(path, 'update-ref', baseRef(tree), 'HEAD');
  await addSubmodules(git, repository, path, (change) => withRepositoryLock(git, gitFolder, change));
  if (setup) {
    await git.runLine(path, setup);
    await git.runLine(path, lineToNoteByProducts(path));
  }
  rmSync(unreadyMark(tree));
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
      // Unforced, git keeps a worktree for a copy, a by-product or a submodule, however clean.
      await withRepositoryLock(git, await gitFolderOf(git, tree.repository), () =>
        git.run(tree.repository, 'worktree', 'remove', '--force', tree.path),
      );
      for (const mark of [
        unfinishedMark(tree),
        unreadyMark(tree),
        listOfCopies(tree.path),
        indexOfByProducts(tree.path),
      ])
        rmSync(mark, { force: true });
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
  const hasBranch = await tipOf(git, repository, branch);
  const from = hasBranch ? ['--force', path, branch] : ['-b', branch, path, await startOf(git, tree)];
  writeFileSync(unreadyMark(tree), hasBranch ? '' : NEW_BRANCH, { flag: hasBranch ? 'a' : 'w' });
  writeFileSync(unfinishedMark(tree), '');
  await git.run(repository, 'worktree', 'add', '--no-checkout', ...from);
}

/** The rest of what `git worktree add` does. */
async function checkOut(git: Git, tree: Worktree, copy: readonly string[]): Promise<void> {
  const { repository, path } = tree;
  const index = await indexOf(git, tree);
  // Once the files are there, a human may have been at work on them.
  if (!existsSync(index)) {
    rmSync(`${index}.lock`, { force: true });
    await git.run(path, 'reset', '--hard', '--quiet');
  }
  await copyUntrackedFiles(git, repository, path, copy);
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
    await git.run(
      path,
      'merge',
      '--ff',
      '--no-verify',
      '-m',
      `Merge the work of "${messageOf(parent.title)}"`,
      work,
    );
  } catch (cause) {
    if (!(cause instanceof StepFailed)) throw cause;
    await git.requireVersion();
    const files = await git.list(path, 'diff', '--name-only', '--diff-filter=U');
    // A merge that a human has begun is theirs to finish.
    if (!wasMerging) await git.succeeds(path, 'merge', '--abort');
    const why =
      files.length > 0 ? `conflicts in ${namedFiles(files)}.` : `cannot be merged: ${cause.message}`;
    throw new Error(
      `The work of "${parent.title}" ${why} In ${path}, run "git merge ${work}" and commit, then unblock the task.`,
      { cause },
    );
  }
  await updateSubmodules(git, path, before);
  // It may install what the merge has made necessary. Git too ignores its failure.
  await git.runHook(path, path, 'post-merge', '0').catch(unlessFailed);
}

/** Puts all that is in the worktree on the task's branch. Many agents leave it uncommitted, or on another branch. */
export async function saveWork(git: Git, tree: Worktree): Promise<SavedWork | undefined> {
  // Its worker has never started, and a human may be halfway through mending it.
  if (!existsSync(unreadyMark(tree))) await withWorktreeLock(git, tree, () => gatherWork(git, tree));
  return workOn(git, tree);
}

/** What the task's branch has. */
export async function workOn(git: Git, tree: Worktree): Promise<SavedWork | undefined> {
  const commit = await tipOf(git, tree.repository, branchOf(tree));
  if (!commit) return undefined;
  const base = await baseOf(git, tree, commit);
  const same = ['--quiet', '--ignore-submodules=none', '-r', base, commit];
  return {
    commit,
    isEmpty: await git.succeeds(await gitFolderOf(git, tree.repository), 'diff-tree', ...same),
  };
}

/** What the task's own changes are measured from. Without the ref, they may seem to include its parents'. */
export async function baseOf(git: Git, tree: Worktree, commit: string): Promise<string> {
  const { repository } = tree;
  return (
    (await git.ask(repository, 'rev-parse', '--verify', baseRef(tree))) ??
    git.run(repository, 'merge-base', commit, await startOf(git, tree))
  );
}

async function gatherWork(git: Git, tree: Worktree): Promise<void> {
  const { path, title, repository } = tree;
  const branch = branchOf(tree);
  const isEmpty = !existsSync(path) || readdirSync(path).length === 0;
  // A worktree that never got all its files would seem to have deleted them.
  if (isEmpty || (existsSync(unfinishedMark(tree)) && !existsSync(await indexOf(git, tree)))) return;
  try {
    if (!isCheckedOut(tree) || (await gitFolderOf(git, path)) !== (await gitFolderOf(git, repository))) {
      throw new WorkLeftBehind(
        `removed or replaced ${join(path, '.git')}. Commit its work to ${branch}, and remove the folder`,
      );
    }
    const inherited = await baseOf(git, tree, await git.run(path, 'rev-parse', 'HEAD'));
    await commitWork(git, path, { title, inherited, copied: copiesIn(path) });
    const [tip, head] = [await tipOf(git, repository, branch), await git.run(path, 'rev-parse', 'HEAD')];
    if (tip !== head) {
      // A check must see the files of the commit that it vouches for.
      if (tip && (await isAncestor(git, path, head, tip)))
        await git.run(path, 'checkout', '--quiet', branch, '--');
      else if (tip && (await hasOwnWork(git, path, tip, inherited))) {
        throw new WorkLeftBehind(
          `left work on ${branch} that the commit checked out in ${path} lacks. Merge that branch there, or delete it`,
        );
      } else await git.run(path, 'branch', '--force', branch, head);
    }
    await checkNoStrayWork(git, path, branch, inherited);
  } catch (cause) {
    if (!(cause instanceof WorkLeftBehind)) throw cause;
    throw new Error(`"${title}" ${cause.message}, then unblock the task.`, { cause });
  }
}

/** A parent that came after the first attempt joins the base too. That takes git 2.38, and no conflict. */
async function addToBase(git: Git, tree: Worktree, work: string): Promise<void> {
  const { path } = tree;
  const base = await git.ask(path, 'rev-parse', '--verify', baseRef(tree));
  if (!base || (await isAncestor(git, path, work, base))) return;
  const files = await git.ask(path, 'merge-tree', '--write-tree', base, work);
  if (!files) return;
  const both = await git.run(
    path,
    'commit-tree',
    '-p',
    base,
    '-p',
    work,
    '-m',
    'What the task was given',
    files,
  );
  await git.run(path, 'update-ref', baseRef(tree), both);
}

/** A checkout writes this file last. */
const indexOf = async (git: Git, { path }: Worktree) =>
  resolve(path, await git.run(path, 'rev-parse', '--git-path', 'index'));

/** Once the worktree is gone, a child finds only the task's branch. Gives what that cannot hold. */
async function moveWorkToBranch(git: Git, tree: Worktree): Promise<string | undefined> {
  const { path } = tree;
  const status = ['--porcelain', '--no-renames', '--untracked-files=all', '--ignore-submodules=none'];
  const noWork = new Set([...copiesIn(path), ...(await byProductsIn(git, path))].map((file) => `?? ${file}`));
  if ((await git.list(path, 'status', ...status)).some((entry) => !noWork.has(entry)))
    return 'uncommitted work';
  if (!(await git.run(path, 'for-each-ref', '--count=1', '--contains', 'HEAD', 'refs/heads')))
    return 'commits that are on no branch';
  const nested = await findNestedRepository(git, path);
  if (nested) return `a repository of its own in ${nested}`;
  if (existsSync(join(path, '.gitmodules')) && (await hasUnpushedSubmodule(git, path)))
    return 'a submodule with commits that are not pushed';
  const branch = branchOf(tree);
  const tip = await tipOf(git, path, branch);
  if (tip && (await isAncestor(git, path, 'HEAD', tip))) return undefined;
  if (tip && !(await isAncestor(git, path, tip, 'HEAD'))) return `work that has diverged from ${branch}`;
  await git.run(path, 'branch', '--force', branch, 'HEAD');
  return undefined;
}

// `--path-format=absolute` needs git 2.31.
export async function gitFolderOf(git: Git, folder: string): Promise<string> {
  const relative = await git.run(folder, 'rev-parse', '--git-common-dir');
  return realpathSync(resolve(realpathSync(folder), relative));
}

/** Git fails now and then when two processes add worktrees at once. */
export const withRepositoryLock = <T>(git: Git, gitFolder: string, change: () => Promise<T>) =>
  withLock(git, join(gitFolder, 'handraise.lock'), change);

/** Two children may come for one parent's work at once. */
const withWorktreeLock = <T>(git: Git, { path }: Worktree, change: () => Promise<T>) =>
  withLock(git, `${path}.lock`, change);

export async function withLock<T>(git: Git, path: string, change: () => Promise<T>): Promise<T> {
  const unlock = await takeLock(path, git.signal).catch((cause: unknown) => {
    throw new Error(`The lock ${path} could not be taken. ${toError(cause).message}`, { cause });
  });
  return change().finally(unlock);
}
