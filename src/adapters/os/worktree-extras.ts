// What a new worktree needs that a checkout does not bring: its submodules, and untracked files such as `.env`.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { isRepository, submodulesOf } from './commit-work.js';
import type { Git } from './git.js';

/** Every worktree has this file beside it, even if nothing was copied. */
export const listOfCopies = (path: string): string => `${path}.copied`;

export function copiesIn(path: string): Set<string> {
  const list = existsSync(listOfCopies(path)) ? readFileSync(listOfCopies(path), 'utf8') : '';
  return new Set(list.split('\0').filter(Boolean));
}

/** A bare repository has none. */
const checkoutOf = (git: Git, repository: string) => git.ask(repository, 'rev-parse', '--show-toplevel');

export async function copyUntrackedFiles(
  git: Git,
  repository: string,
  path: string,
  globs: readonly string[],
): Promise<void> {
  const source = globs.length > 0 && (await checkoutOf(git, repository));
  const patterns = globs.flatMap((glob) => [glob, join(glob, '**')]).map((glob) => `:(glob)${glob}`);
  const untracked = source ? await git.list(source, 'ls-files', '--others', '--', ...patterns) : [];
  const earlier = copiesIn(path);
  // A name that ends in a slash is a repository of its own.
  const files = untracked.filter(
    (file) => !file.endsWith('/') && (earlier.has(file) || !existsSync(join(path, file))),
  );
  // Listed first, so that no crash leaves a copy that could be committed.
  writeFileSync(listOfCopies(path), [...new Set([...earlier, ...files])].join('\0'));
  if (!source) return;
  for (const file of files) {
    git.signal?.throwIfAborted();
    await cp(join(source, file), join(path, file), { force: false, verbatimSymlinks: true });
  }
}

/** `withLock` keeps others from the repository's config, which `git submodule init` writes. */
export async function addSubmodules(
  git: Git,
  repository: string,
  path: string,
  withLock: (change: () => Promise<unknown>) => Promise<unknown>,
): Promise<void> {
  const submodules = await submodulesOf(git, path);
  if (submodules.length === 0) return;
  await withLock(() => git.run(path, 'submodule', 'init'));
  // Git refuses a submodule on this disk unless told otherwise. The user has said so of those in their own checkout.
  const source = await checkoutOf(git, repository);
  const known = submodules.filter(
    (one) => source && isRepository(join(source, one)) && existsSync(join(path, one)),
  );
  if (known.length > 0)
    await git.runWith(['-c', 'protocol.file.allow=always'], path, 'submodule', 'update', '--', ...known);
  await git.run(path, 'submodule', 'update', '--init', '--recursive');
}

/** A worktree's clones of its submodules go with it. */
export async function hasUnpushedSubmodule(git: Git, path: string): Promise<boolean> {
  const unpushed = 'git rev-list --max-count=1 --all --not --remotes --tags';
  return (await git.run(path, 'submodule', '--quiet', 'foreach', '--recursive', unpushed)) !== '';
}
