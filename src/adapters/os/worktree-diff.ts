import type { Changes, TaskDiff } from '../../runtime/ports/workspaces.js';
import type { Git } from './git.js';
import { copiesIn } from './worktree-extras.js';
import { baseOf, branchOf, gitFolderOf, isCheckedOut, type Worktree } from './worktrees.js';

const MOST_FILES = 1000;
const MOST_UNCOMMITTED = 100;
const MOST_LINES_OF_FILE = 2000;
const MOST_LINES = 10_000;
const MOST_CHARACTERS_OF_FILE = 200_000;
const MOST_CHARACTERS = 1_000_000;

/** Git then calls a larger file binary, and does not read it. */
const OPTIONS = ['--literal-pathspecs', '-c', 'core.bigFileThreshold=8m'];
/** No program or setting of the repository's has a say in what a reviewer sees. */
const PLAIN = [
  '-r',
  '--find-renames',
  '-l1000',
  '--no-ext-diff',
  '--no-textconv',
  '--ignore-submodules=none',
];

/** Lines added and removed, and the path. A renamed file has an empty field and its old path before that. */
const NUMSTAT_ENTRY = /(\d+|-)\t(\d+|-)\t(?:\0([^\0]+)\0)?([^\0]+)\0/g;

export async function diffWorktree(
  git: Git,
  tree: Worktree,
  reviewed: string | undefined,
): Promise<TaskDiff | undefined> {
  const named = tree.commit ?? `refs/heads/${branchOf(tree)}`;
  const commit = await git.ask(tree.repository, 'rev-parse', '--verify', `${named}^{commit}`);
  if (!commit) return undefined;
  // From a folder inside the repository, paths would start there.
  const folder = await gitFolderOf(git, tree.repository);
  const canCompare = reviewed !== undefined && (await git.succeeds(folder, 'cat-file', '-e', reviewed));
  const uncommitted = isCheckedOut(tree) ? await uncommittedIn(git, tree) : [];
  return {
    commit,
    own: await changesOf(git, folder, await baseOf(git, tree, commit), commit),
    sinceReview: canCompare ? await changesOf(git, folder, reviewed, commit) : undefined,
    uncommitted: uncommitted.slice(0, MOST_UNCOMMITTED),
    uncommittedCount: uncommitted.length,
  };
}

async function uncommittedIn(git: Git, { path }: Worktree): Promise<string[]> {
  // A worker may be using the index.
  const status = await git.runWith(
    ['--no-optional-locks'],
    path,
    'status',
    '-z',
    '--porcelain',
    '--no-renames',
    '--untracked-files=normal',
  );
  const copied = copiesIn(path);
  return status
    .split('\0')
    .map((entry) => entry.slice('?? '.length))
    .filter((file) => file && !copied.has(file));
}

async function changesOf(git: Git, folder: string, from: string, to: string): Promise<Changes> {
  const compare = (form: string[], paths: string[] = []) =>
    git.runWith(OPTIONS, folder, 'diff-tree', ...PLAIN, ...form, from, to, '--', ...paths);
  const entries = [...(await compare(['--numstat', '-z'])).matchAll(NUMSTAT_ENTRY)];
  let linesLeft = MOST_LINES;
  const files = entries.slice(0, MOST_FILES).map((entry): Changes['files'][number] => {
    const [, added, removed, renamedFrom, path = ''] = entry;
    const names = { path, ...(renamedFrom !== undefined && { renamedFrom }) };
    if (added === '-') return { ...names, omitted: 'binary' };
    const file = { ...names, added: Number(added), removed: Number(removed) };
    const lines = file.added + file.removed;
    if (lines > Math.min(MOST_LINES_OF_FILE, linesLeft)) return { ...file, omitted: 'large' };
    linesLeft -= lines;
    return file;
  });

  // A few lines can still be megabytes, as in a minified file, and only the patch shows that.
  const wanted = files.filter(({ omitted }) => !omitted);
  const whole =
    wanted.length > 0
      ? await compare(
          ['--patch'],
          wanted.flatMap(({ path, renamedFrom }) => [path, renamedFrom ?? path]),
        )
      : '';
  const parts = whole ? `${whole}\n`.split(/(?<=\n)(?=diff --git )/) : [];
  // A file that has become a link has two parts with one heading.
  const byHeading = new Map<string, string>();
  for (const part of parts) {
    const heading = part.slice(0, part.indexOf('\n'));
    byHeading.set(heading, (byHeading.get(heading) ?? '') + part);
  }
  let patch = '';
  for (const file of wanted) {
    const part = byHeading.get(headingOf(file));
    const room = Math.min(MOST_CHARACTERS_OF_FILE, MOST_CHARACTERS - patch.length);
    if (part === undefined || part.length > room) file.omitted = 'large';
    else patch += part;
  }
  return { from, files, fileCount: entries.length, patch };
}

const ESCAPES = new Map(
  Array.from('\x07\b\t\n\v\f\r"\\', (character, index) => [character, 'abtnvfr"\\'.charAt(index)]),
);

const headingOf = ({ path, renamedFrom = path }: Changes['files'][number]) =>
  `diff --git ${quoted(`a/${renamedFrom}`)} ${quoted(`b/${path}`)}`;

/** Git quotes a name with unusual characters as C does. */
function quoted(path: string): string {
  const escaped = path.replaceAll(
    /["\\]|[^ -~\u0080-\uffff]/g,
    (character) => `\\${ESCAPES.get(character) ?? character.charCodeAt(0).toString(8).padStart(3, '0')}`,
  );
  return escaped === path ? path : `"${escaped}"`;
}
