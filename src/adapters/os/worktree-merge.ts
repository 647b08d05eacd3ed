// Merges finished tasks into a branch of the user's. The merges are made in a worktree of their own, and the branch
// moves only when all have gone well.
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { toError } from '../../base/error.js';
import type { MergedWork, MergeResult } from '../../runtime/ports/workspaces.js';
import { messageOf, namedFiles, updateSubmodules } from './commit-work.js';
import { Git, StepFailed, unlessFailed } from './git.js';
import {
  branchOf,
  gitFolderOf,
  isAncestor,
  saveWork,
  tipOf,
  withLock,
  withRepositoryLock,
  type Worktree,
} from './worktrees.js';

const MOST_TRACED_FILES = 100;

type Finished = Worktree & { commit: string };
type Candidate = Worktree & { mergedInto?: string };

/** A branch, and the tasks that go into it. */
interface Target {
  gitFolder: string;
  branch: string;
  before: string;
  /** Where the branch is checked out. */
  checkout?: string;
  tasks: Finished[];
  /** Those that were merged into it before. */
  leftOut: Worktree[];
}

class Obstacle extends Error {
  readonly status: 'conflict' | 'dirty' | 'refused';

  constructor(status: Obstacle['status'], message: string) {
    super(message);
    this.status = status;
  }
}

export async function mergeWorktrees(
  git: Git,
  trees: readonly Candidate[],
  into: string | undefined,
): Promise<MergeResult> {
  const moved: string[] = [];
  try {
    const targets = await targetsOf(git, trees, into);
    const results = new Map<Target, string>();
    for (const target of targets)
      if (target.tasks.length > 0) results.set(target, await mergeAside(git, target));
    for (const [target, after] of results) await checkCanMove(git, target, after);
    const tasks: MergedWork[] = [];
    for (const [target, after] of results) {
      await move(git, target, after);
      moved.push(`${target.branch} of ${target.checkout ?? target.gitFolder}`);
      for (const task of target.tasks) tasks.push(await recordOf(git, target, task));
    }
    const missing = await missingFrom(git, targets);
    return { status: 'merged', tasks, ...(missing.length > 0 && { missing }) };
  } catch (error) {
    const outcome = moved.length > 0 ? `Only ${moved.join(' and ')} has its merges.` : 'Nothing was merged.';
    return {
      status: error instanceof Obstacle ? error.status : 'refused',
      reason: `${toError(error).message} ${outcome}`,
    };
  }
}

async function targetsOf(git: Git, trees: readonly Candidate[], into: string | undefined): Promise<Target[]> {
  const targets = new Map<string, Target>();
  const byRepository = new Map<string, Target>();
  for (const tree of trees) {
    if (tree.mergedInto !== undefined && !existsSync(tree.repository)) continue;
    let target = byRepository.get(tree.repository);
    if (!target) {
      const found = await targetIn(git, tree.repository, into);
      const key = JSON.stringify([found.gitFolder, found.branch]);
      target = targets.get(key) ?? found;
      targets.set(key, target);
      byRepository.set(tree.repository, target);
    }
    if (tree.mergedInto === target.branch) {
      target.leftOut.push(tree);
      continue;
    }
    const commit = tree.commit ?? (await saveWork(git, tree))?.commit;
    if (!commit)
      throw new Error(`The branch ${branchOf(tree)} of "${tree.title}" is gone. Archive that task.`);
    target.tasks.push({ ...tree, commit });
  }
  return [...targets.values()];
}

export const checkedOutBranch = async (git: Git, repository: string): Promise<string | undefined> =>
  (await git.ask(repository, 'symbolic-ref', 'HEAD'))?.slice('refs/heads/'.length);

async function targetIn(git: Git, repository: string, into: string | undefined): Promise<Target> {
  const gitFolder = await gitFolderOf(git, repository);
  const branch = into ?? (await checkedOutBranch(git, repository));
  if (!branch)
    throw new Error(`${repository} is on no branch. Check one out, or name the one to merge into.`);
  const isName = await git.succeeds(repository, 'check-ref-format', `refs/heads/${branch}`);
  const before = isName && (await tipOf(git, repository, branch));
  if (!before) throw new Error(`${repository} has no branch "${branch}". Make it first.`);
  const checkouts = (await git.run(repository, 'worktree', 'list', '--porcelain')).split('\n\n');
  const lines = checkouts
    .map((one) => one.split('\n'))
    .find((one) => one.includes(`branch refs/heads/${branch}`));
  return {
    gitFolder,
    branch,
    before,
    checkout: lines?.[0]?.slice('worktree '.length),
    tasks: [],
    leftOut: [],
  };
}

/** Gives the commit with all the merges. */
async function mergeAside(git: Git, target: Target): Promise<string> {
  const { gitFolder, before } = target;
  const aside = join(gitFolder, 'handraise-merge');
  return withLock(git, `${aside}.lock`, async () => {
    // A merge that was killed may have left it.
    rmSync(aside, { recursive: true, force: true });
    await withRepositoryLock(git, gitFolder, () =>
      git.run(gitFolder, 'worktree', 'add', '--force', '--force', '--detach', '--no-checkout', aside, before),
    );
    try {
      await git.run(aside, 'reset', '--hard', '--quiet');
      await mergeInOrder(git, aside, target);
      return await git.run(aside, 'rev-parse', 'HEAD');
    } finally {
      // Not `git`, which may have been stopped.
      await new Git().succeeds(gitFolder, 'worktree', 'remove', '--force', aside);
    }
  });
}

async function mergeInOrder(git: Git, aside: string, target: Target): Promise<void> {
  const { tasks, checkout, gitFolder } = target;
  const asUser = await git.asUserIn(checkout ?? gitFolder);
  const leftToChildren: { task: Finished; files: string[] }[] = [];
  for (const [index, task] of tasks.entries()) {
    const files = await conflictsOnMerging(git, aside, task, asUser);
    if (files.length === 0) continue;
    // A child that has this work may also have the human's answer to the conflict.
    if (await isInAny(git, aside, task, tasks.slice(index + 1))) {
      leftToChildren.push({ task, files });
      continue;
    }
    const source = leftToChildren.find((parent) => parent.files.some((file) => files.includes(file)))?.task;
    throw await conflictOf(git, aside, target, { task, source, files });
  }
}

/** A merge with conflicts is undone. */
async function conflictsOnMerging(
  git: Git,
  aside: string,
  { title, commit }: Finished,
  asUser: string[],
): Promise<string[]> {
  const message = `Merge "${messageOf(title)}"`;
  try {
    await git.runWith(asUser, aside, 'merge', '--no-ff', '--no-verify', '--no-log', '-m', message, commit);
    return [];
  } catch (error) {
    if (!(error instanceof StepFailed)) throw error;
    const files = await git.list(aside, 'diff', '--name-only', '--diff-filter=U');
    if (files.length === 0) throw error;
    await git.run(aside, 'reset', '--hard', '--quiet');
    return files;
  }
}

async function isInAny(git: Git, folder: string, { commit }: Finished, others: Finished[]): Promise<boolean> {
  for (const other of others) if (await isAncestor(git, folder, commit, other.commit)) return true;
  return false;
}

/** Names both sides, and the commands that bring the human to this very conflict. */
async function conflictOf(
  git: Git,
  aside: string,
  { branch, before, tasks }: Target,
  { task, source, files }: { task: Finished; source?: Finished; files: string[] },
): Promise<Obstacle> {
  const parentsOfMerges = await git.runWith(
    ['--literal-pathspecs'],
    aside,
    'rev-list',
    '--first-parent',
    '--parents',
    `${before}..HEAD`,
    '--',
    ...files.slice(0, MOST_TRACED_FILES),
  );
  const rivals: string[] = [];
  for (const other of tasks)
    if (parentsOfMerges.includes(other.commit) && !(await isInAny(git, aside, other, [task])))
      rivals.push(`"${other.title}"`);
  const commits = [...(rivals.length > 0 ? [await git.run(aside, 'rev-parse', 'HEAD')] : []), task.commit];
  const commands = commits.map((commit) => `git merge --no-edit ${commit.slice(0, 12)}`).join(' && ');
  const subject = source ? `"${task.title}", which has the work of "${source.title}",` : `"${task.title}"`;
  return new Obstacle(
    'conflict',
    `${subject} conflicts with ${namedFiles(rivals) || branch} in ${namedFiles(files)}. ` +
      `On ${branch}, run "${commands}", resolve the conflict and commit. Then merge again.`,
  );
}

/** Its checkout is then on no branch, and `git rebase --abort` would undo the merge. */
function isBeingRebased({ gitFolder, branch }: Target): boolean {
  const worktrees = join(gitFolder, 'worktrees');
  const others = existsSync(worktrees) ? readdirSync(worktrees).map((name) => join(worktrees, name)) : [];
  return [gitFolder, ...others]
    .flatMap((folder) => ['rebase-merge', 'rebase-apply'].map((kind) => join(folder, kind, 'head-name')))
    .some((file) => existsSync(file) && readFileSync(file, 'utf8').trim() === `refs/heads/${branch}`);
}

async function checkCanMove(git: Git, target: Target, after: string): Promise<void> {
  const { branch, checkout, before } = target;
  if (before === after) return;
  if (isBeingRebased(target))
    throw new Obstacle('dirty', `${branch} is being rebased. Finish or abort that.`);
  if (!checkout) return;
  const status = await git.list(checkout, 'status', '--porcelain', '--no-renames', '--untracked-files=no');
  const changed = status.map((entry) => entry.slice(' M '.length));
  if (changed.length > 0)
    throw new Obstacle(
      'dirty',
      `${checkout} has uncommitted changes in ${namedFiles(changed)}. Commit or stash them.`,
    );
  await git
    .run(checkout, 'read-tree', '--dry-run', '-m', '-u', before, after)
    .catch((error: unknown) => inTheWay(checkout, error));
}

async function move(git: Git, { gitFolder, checkout, branch, before }: Target, after: string): Promise<void> {
  if (before === after) return;
  if (!checkout) {
    await git.run(
      gitFolder,
      'update-ref',
      '-m',
      'handraise task merge',
      `refs/heads/${branch}`,
      after,
      before,
    );
    return;
  }
  if ((await git.ask(checkout, 'symbolic-ref', 'HEAD')) !== `refs/heads/${branch}`)
    throw new Error(`${checkout} has left ${branch} meanwhile.`);
  // A branch's `mergeOptions` could make a squash of this. It is quiet, since its reader may have died.
  await git
    .toTheEnd()
    .runWith(
      ['-c', `branch.${branch}.mergeOptions=`],
      checkout,
      'merge',
      '--quiet',
      '--ff-only',
      '--no-overwrite-ignore',
      after,
    )
    .catch((error: unknown) => inTheWay(checkout, error));
  // The branch has moved, whatever comes of this.
  await updateSubmodules(git, checkout, before).catch(unlessFailed);
}

async function recordOf(git: Git, { gitFolder, branch }: Target, task: Finished): Promise<MergedWork> {
  const tip = await tipOf(git, gitFolder, branchOf(task));
  const isAhead =
    tip && tip !== task.commit && !(await isAncestor(git, gitFolder, tip, `refs/heads/${branch}`));
  return { id: task.taskId, into: branch, commit: task.commit, ahead: isAhead ? branchOf(task) : undefined };
}

/** After a reset they should be merged again, and after a rebase or a squash not. Only the human knows which it was. */
async function missingFrom(git: Git, targets: Target[]): Promise<string[]> {
  const missing: string[] = [];
  for (const { gitFolder, branch, leftOut } of targets)
    for (const { taskId, commit } of leftOut)
      if (commit && !(await isAncestor(git, gitFolder, commit, `refs/heads/${branch}`))) missing.push(taskId);
  return missing;
}

function inTheWay(checkout: string, error: unknown): never {
  if (!(error instanceof StepFailed)) throw error;
  const words = error.words.replace(/^(error|fatal): /, '');
  throw new Obstacle('dirty', `Git cannot update ${checkout}. ${words} Clear that up, and merge again.`);
}
