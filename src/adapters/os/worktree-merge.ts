// Merges finished tasks into a branch of the user's. The merges are made in a worktree of their own, and the branch
// moves only when all have gone well.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { toError } from '../../base/error.js';
import type { MergedWork, MergeResult } from '../../runtime/ports/workspaces.js';
import { messageOf, updateSubmodules } from './commit-work.js';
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

const NAMED_FILES = 10;

type Candidate = Worktree & { mergedInto?: string };

/** A branch, and the tasks that go into it. */
interface Target {
  gitFolder: string;
  branch: string;
  before: string;
  /** Where the branch is checked out. */
  checkout?: string;
  tasks: (Worktree & { commit: string })[];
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
    for (const target of targets) results.set(target, await mergeAside(git, target));
    for (const [target, after] of results) await checkCanMove(git, target, after);
    const tasks: MergedWork[] = [];
    for (const [target, after] of results) {
      await move(git, target, after);
      moved.push(`${target.branch} of ${target.checkout ?? target.gitFolder}`);
      for (const task of target.tasks) tasks.push(await recordOf(git, target, task));
    }
    return { status: 'merged', tasks };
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
    let target = byRepository.get(tree.repository);
    if (!target) {
      const found = await targetIn(git, tree.repository, into);
      const key = JSON.stringify([found.gitFolder, found.branch]);
      target = targets.get(key) ?? found;
      targets.set(key, target);
      byRepository.set(tree.repository, target);
    }
    if (tree.mergedInto === target.branch) continue;
    const commit = tree.commit ?? (await saveWork(git, tree))?.commit;
    if (!commit)
      throw new Error(`The branch ${branchOf(tree)} of "${tree.title}" is gone. Archive that task.`);
    target.tasks.push({ ...tree, commit });
  }
  return [...targets.values()].filter(({ tasks }) => tasks.length > 0);
}

async function targetIn(git: Git, repository: string, into: string | undefined): Promise<Target> {
  const gitFolder = await gitFolderOf(git, repository);
  const branch = into ?? (await git.ask(repository, 'symbolic-ref', 'HEAD'))?.slice('refs/heads/'.length);
  if (!branch)
    throw new Error(`${repository} is on no branch. Check one out, or name the one to merge into.`);
  const isName = await git.succeeds(repository, 'check-ref-format', `refs/heads/${branch}`);
  const before = isName && (await tipOf(git, repository, branch));
  if (!before) throw new Error(`${repository} has no branch "${branch}". Make it first.`);
  const checkouts = (await git.run(repository, 'worktree', 'list', '--porcelain')).split('\n\n');
  const lines = checkouts
    .map((one) => one.split('\n'))
    .find((one) => one.includes(`branch refs/heads/${branch}`));
  return { gitFolder, branch, before, checkout: lines?.[0]?.slice('worktree '.length), tasks: [] };
}

/** Gives the commit with all the merges. */
async function mergeAside(git: Git, target: Target): Promise<string> {
  const { gitFolder, before, tasks } = target;
  const aside = join(gitFolder, 'handraise-merge');
  return withLock(git, `${aside}.lock`, async () => {
    // A merge that was killed may have left it.
    rmSync(aside, { recursive: true, force: true });
    await withRepositoryLock(git, gitFolder, () =>
      git.run(gitFolder, 'worktree', 'add', '--force', '--force', '--detach', '--no-checkout', aside, before),
    );
    try {
      await git.run(aside, 'reset', '--hard', '--quiet');
      for (const [index, task] of tasks.entries())
        await mergeOne(git, aside, target, task, tasks.slice(index + 1));
      return await git.run(aside, 'rev-parse', 'HEAD');
    } finally {
      // Not `git`, which may have been stopped.
      await new Git().succeeds(gitFolder, 'worktree', 'remove', '--force', aside);
    }
  });
}

async function mergeOne(
  git: Git,
  aside: string,
  target: Target,
  task: Target['tasks'][number],
  later: Target['tasks'],
): Promise<void> {
  const { title, commit } = task;
  try {
    await git.run(
      aside,
      'merge',
      '--no-ff',
      '--no-verify',
      '--no-log',
      '-m',
      `Merge "${messageOf(title)}"`,
      commit,
    );
  } catch (error) {
    if (!(error instanceof StepFailed)) throw error;
    const files = await git.list(aside, 'diff', '--name-only', '--diff-filter=U');
    if (files.length === 0) throw error;
    await git.run(aside, 'reset', '--hard', '--quiet');
    // A child that has this work may also have the human's answer to the conflict.
    for (const child of later) if (await isAncestor(git, aside, commit, child.commit)) return;
    const earlier = target.tasks.slice(0, target.tasks.indexOf(task)).length > 0;
    throw new Obstacle(
      'conflict',
      `"${title}" conflicts with ${target.branch}${earlier ? ', or with a task before it,' : ''} in ${named(files)}. ` +
        `On ${target.branch}, run "git merge ${commit}", resolve any conflict and commit. Then merge again.`,
    );
  }
}

async function checkCanMove(git: Git, { checkout, before }: Target, after: string): Promise<void> {
  if (!checkout || before === after) return;
  const status = await git.list(checkout, 'status', '--porcelain', '--no-renames', '--untracked-files=no');
  const changed = status.map((entry) => entry.slice(' M '.length));
  if (changed.length > 0)
    throw new Obstacle(
      'dirty',
      `${checkout} has uncommitted changes in ${named(changed)}. Commit or stash them.`,
    );
  await git.run(checkout, 'read-tree', '--dry-run', '-m', '-u', before, after).catch(inTheWay);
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
    .catch(inTheWay);
  // The branch has moved, whatever comes of this.
  await updateSubmodules(git, checkout, before).catch(unlessFailed);
}

async function recordOf(
  git: Git,
  { gitFolder, branch }: Target,
  task: Target['tasks'][number],
): Promise<MergedWork> {
  const tip = await tipOf(git, gitFolder, branchOf(task));
  const isAhead =
    tip && tip !== task.commit && !(await isAncestor(git, gitFolder, tip, `refs/heads/${branch}`));
  return { id: task.taskId, into: branch, commit: task.commit, ahead: isAhead ? branchOf(task) : undefined };
}

function inTheWay(error: unknown): never {
  throw error instanceof StepFailed
    ? new Obstacle('dirty', `${error.message} Clear that up, and merge again.`)
    : error;
}

const named = (files: string[]) =>
  files.slice(0, NAMED_FILES).join(', ') +
  (files.length > NAMED_FILES ? ` and ${files.length - NAMED_FILES} more` : '');
