// The new files that `board.setup` or a check has made and that git does not ignore, such as a coverage report. They
// are no worker's work. An index of their own lies beside the worktree, so that git can tell which have changed since.
import { existsSync } from 'node:fs';
import { shLine } from '../../base/sh-line.js';
import type { Git } from './git.js';

export const indexOfByProducts = (path: string): string => `${path}.by-products`;

/** A line for `sh`, to run while all the work is committed. If it fails, by-products pass for work, and none is lost. */
export function lineToNoteByProducts(path: string): string {
  const [folder, index] = [shLine([path]), shLine([indexOfByProducts(path)])];
  return `(unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE; rm -f ${index}; cd ${folder} && git ls-files -z --others --exclude-standard | GIT_INDEX_FILE=${index} git update-index --add -z --stdin) >/dev/null 2>&1 || true`;
}

/** One that has been changed, or given to `git add`, has become work. */
export async function byProductsIn(git: Git, path: string): Promise<Set<string>> {
  const index = indexOfByProducts(path);
  if (!existsSync(index)) return new Set();
  const noted = git.withIndex(index);
  const made = new Set(await noted.list(path, 'ls-files'));
  if (made.size === 0) return made;
  for (const file of await noted.list(path, 'ls-files', '--modified')) made.delete(file);
  for (const file of await git.list(path, 'ls-files')) made.delete(file);
  return made;
}
