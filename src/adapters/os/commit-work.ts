// Commits what a worker has left in its worktree. `git add --all` alone would quietly leave out whatever lies in a
// repository inside it.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { visible } from '../../base/visible.js';
import { byProductsIn } from './by-products.js';
import type { Git } from './git.js';

const GITLINK_MODE = '160000';
const NAMED_FILES = 10;
const PATHS_AT_ONCE = 200;

/** Work that only a human can make ready to pass on. The message goes on from the task's title. */
export class WorkLeftBehind extends Error {}

export const isRepository = (folder: string) => existsSync(join(folder, '.git'));

const hasFiles = (folder: string) =>
  statSync(folder, { throwIfNoEntry: false })?.isDirectory() === true && readdirSync(folder).length > 0;

interface CommitTerms {
  title: string;
  /** A commit with what the worker was given. */
  inherited: string;
  /** The files that are never committed. */
  copied: ReadonlySet<string>;
}

/** Throws `WorkLeftBehind`. If that is for a nested repository, the rest is committed first. */
export async function commitWork(
  git: Git,
  folder: string,
  { title, inherited, copied }: CommitTerms,
): Promise<void> {
  // Adding unmerged files would commit their conflict markers.
  if (await git.run(folder, 'ls-files', '--unmerged'))
    throw new WorkLeftBehind(`left conflicts in ${folder}. Resolve them there`);
  const gitFolder = resolve(folder, await git.run(folder, 'rev-parse', '--git-dir'));
  if (['rebase-merge', 'rebase-apply'].some((name) => existsSync(join(gitFolder, name))))
    throw new WorkLeftBehind(`left a rebase unfinished in ${folder}. Finish or abort it there`);

  const nested = await separateRepositories(git, folder, inherited);
  const byProducts = await byProductsIn(git, folder);
  await git.run(folder, 'add', '--all', '--', '.', ...nested.map((path) => `:(exclude,literal)${path}`));
  await unstage(git, folder, [...byProducts]);
  if (copied.size > 0) await keepCopiesOut(git, folder, inherited, copied);
  if (
    !(await git.succeeds(
      folder,
      'diff-index',
      '--cached',
      '--quiet',
      '--ignore-submodules=none',
      'HEAD',
      '--',
    ))
  )
    await git.run(
      folder,
      'commit',
      '--no-verify',
      '--allow-empty',
      '--cleanup=whitespace',
      '-m',
      messageOf(title),
    );
  if (nested.length > 0) throw nestedRepositories(folder, nested);
}

export const namedFiles = (files: readonly string[]): string =>
  files.slice(0, NAMED_FILES).join(', ') +
  (files.length > NAMED_FILES ? ` and ${files.length - NAMED_FILES} more` : '');

/** One line with no control characters, so that a title can add no trailer and steer no terminal. */
export const messageOf = (title: string): string => visible(title.replaceAll(/\s+/g, ' ').trim());

/** A worker may have forced one in, or changed what is ignored. Such files often hold secrets. */
async function keepCopiesOut(
  git: Git,
  folder: string,
  inherited: string,
  copied: ReadonlySet<string>,
): Promise<void> {
  const added = ['--name-only', '--no-renames', '--diff-filter=A'];
  const history = await git.list(
    folder,
    'log',
    '--format=',
    '--no-show-signature',
    '-c',
    ...added,
    `${inherited}..HEAD`,
  );
  const committed = history.find((path) => copied.has(path));
  const staged = (await git.list(folder, 'diff-index', '--cached', ...added, 'HEAD')).filter((path) =>
    copied.has(path),
  );
  await unstage(git, folder, staged);
  if (committed)
    throw new WorkLeftBehind(
      `committed ${committed}, a copy from board.copy. In ${folder}, take it out of the history, as with "git reset ${inherited.slice(0, 12)}"`,
    );
}

async function unstage(git: Git, folder: string, paths: readonly string[]): Promise<void> {
  for (let start = 0; start < paths.length; start += PATHS_AT_ONCE)
    await git.run(
      folder,
      'update-index',
      '--force-remove',
      '--',
      ...paths.slice(start, start + PATHS_AT_ONCE),
    );
}

/** A tracked folder that is also a repository. Git neither shows nor protects its history. */
export async function findNestedRepository(git: Git, folder: string): Promise<string | undefined> {
  const folders = new Set((await git.list(folder, 'ls-files')).map(dirname));
  // A set's iterator also visits what is added on the way.
  for (const path of folders) folders.add(dirname(path));
  return [...folders].find((path) => path !== '.' && isRepository(join(folder, path)));
}

/** After a merge, a submodule that is checked out would still show its old commit, and the next commit undo the merge. */
export async function updateSubmodules(git: Git, folder: string, since: string): Promise<void> {
  const changed = await git.list(
    folder,
    'diff-tree',
    '-r',
    '--name-only',
    '--ignore-submodules=none',
    since,
    'HEAD',
  );
  const stale = (await submodulesOf(git, folder)).filter(
    (path) => changed.includes(path) && isRepository(join(folder, path)),
  );
  if (stale.length > 0) await git.run(folder, 'submodule', 'update', '--recursive', '--', ...stale);
}

export async function submodulesOf(git: Git, folder: string): Promise<string[]> {
  if (!existsSync(join(folder, '.gitmodules'))) return [];
  const entries = await git.ask(folder, 'config', '-z', '--file', '.gitmodules', '--get-regexp', '\\.path$');
  return (
    entries
      ?.split('\0')
      .filter(Boolean)
      .map((entry) => entry.slice(entry.indexOf('\n') + 1)) ?? []
  );
}

async function gitlinksOf(git: Git, folder: string): Promise<string[]> {
  return (await git.list(folder, 'ls-files', '--stage'))
    .filter((entry) => entry.startsWith(GITLINK_MODE))
    .map((entry) => entry.slice(entry.indexOf('\t') + 1));
}

/** Each worktree has its own clone of a submodule, so work in one travels only through the submodule's remote. */
async function checkSubmodule(git: Git, folder: string, path: string, inherited: string): Promise<void> {
  const submodule = join(folder, path);
  if (!isRepository(submodule)) {
    if (!hasFiles(submodule)) return;
    throw new WorkLeftBehind(
      `left files in ${submodule}, a submodule that is not checked out, where git does not see them. Move them`,
    );
  }
  if (
    await git.run(submodule, 'status', '--porcelain', '--untracked-files=normal', '--ignore-submodules=none')
  )
    throw new WorkLeftBehind(
      `left uncommitted work in the submodule ${submodule}. Commit and push it there, or discard it`,
    );
  const head = await git.run(submodule, 'rev-parse', 'HEAD');
  if (head === (await git.ask(folder, 'rev-parse', '--verify', `${inherited}:${path}`))) return;
  if (await git.run(submodule, 'for-each-ref', '--count=1', '--contains', head, 'refs/remotes')) return;
  throw new WorkLeftBehind(
    `left the submodule ${submodule} at ${head.slice(0, 12)}, which is on no branch of its remote. Push it there, or discard it`,
  );
}

/**
 * The repositories in the folder that are no submodules, as after `git init` or `git clone`. A commit would hold
 * only a pointer to one, so any such pointer is taken out of the index.
 */
async function separateRepositories(git: Git, folder: string, inherited: string): Promise<string[]> {
  const submodules = await submodulesOf(git, folder);
  for (const path of await gitlinksOf(git, folder)) {
    if (submodules.includes(path)) await checkSubmodule(git, folder, path, inherited);
    // The pointer would go on hiding the files after their `.git` has been deleted.
    else if (hasFiles(join(folder, path)))
      await git.run(folder, 'update-index', '--force-remove', '--', path);
  }
  return (await git.list(folder, 'ls-files', '--others', '--exclude-standard'))
    .filter((path) => path.endsWith('/'))
    .map((path) => path.slice(0, -1))
    .filter((path) => !submodules.includes(path));
}

function nestedRepositories(folder: string, paths: string[]): WorkLeftBehind {
  const worktrees = paths.filter((path) => statSync(join(folder, path, '.git')).isFile());
  if (worktrees.length > 0)
    return new WorkLeftBehind(
      `left another worktree at ${namedFiles(worktrees)}, in ${folder}. Merge its work, and remove it`,
    );
  return new WorkLeftBehind(
    `left a repository of its own in ${namedFiles(paths)}, which cannot be committed. ` +
      `In ${folder}, delete ${namedFiles(paths.map((path) => `${path}/.git`))} to keep the files without their history, or else move or ignore them`,
  );
}
