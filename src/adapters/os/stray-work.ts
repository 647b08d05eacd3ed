// Finds work that a worker has put aside, where neither its files nor its HEAD show it. All worktrees share their
// branches and their stash, so what is this one's own is read from the log of its HEAD.
import { WorkLeftBehind } from './commit-work.js';
import type { Git } from './git.js';

const DETACHED = /^[\da-f]{40,}$/;

/** Whether `tip` has a change that is neither checked out nor inherited. One that was rebased counts as the same. */
export async function hasOwnWork(git: Git, path: string, tip: string, inherited: string): Promise<boolean> {
  const unmatched = ['--cherry-pick', '--right-only', '--no-merges', `HEAD...${tip}`, `^${inherited}`];
  return (await git.run(path, 'rev-list', '--max-count=1', ...unmatched)) !== '';
}

/** Throws `WorkLeftBehind`. `branch` is the task's, which the caller looks after. */
export async function checkNoStrayWork(
  git: Git,
  path: string,
  branch: string,
  inherited: string,
): Promise<void> {
  const moves = (await logOf(git, path, 'HEAD', '%H')).map(({ names: [commit = ''], subject }) => ({
    commit,
    isMadeHere:
      /^(commit|cherry-pick|revert|am|rebase|merge|pull)/.test(subject) && !subject.endsWith('Fast-forward'),
    checkout: /^checkout: moving from (?<from>\S+) to (?<to>\S+)$/.exec(subject)?.groups,
  }));
  const madeHere = new Set(moves.filter(({ isMadeHere }) => isMadeHere).map(({ commit }) => commit));

  for (const [index, { checkout }] of moves.entries()) {
    const left = moves[index + 1]?.commit;
    if (!checkout?.from || !left || !madeHere.has(left) || !(await hasOwnWork(git, path, left, inherited)))
      continue;
    const holders = await git.run(
      path,
      'for-each-ref',
      '--format=%(refname:lstrip=2)',
      '--contains',
      left,
      'refs/heads',
    );
    const names = holders.split('\n').filter(Boolean);
    if (names.includes(branch)) continue;
    // If the task's branch no longer has it, the worker has rewritten that, and any other holder is a backup.
    if (names.length > 0 && checkout.from !== branch)
      throw new WorkLeftBehind(
        `left work on the branch ${names[0]}. In ${path}, merge that branch or delete it`,
      );
    if (DETACHED.test(checkout.from))
      throw new WorkLeftBehind(
        `left the commit ${left} on no branch. In ${path}, merge it, or give it up with "git merge -s ours ${left}"`,
      );
  }

  const visited = moves.flatMap(({ checkout }) => (checkout ? [checkout.from, checkout.to] : []));
  const current = (await git.ask(path, 'symbolic-ref', '--short', 'HEAD')) ?? '(no branch)';
  const places = new Set([
    branch,
    current,
    ...visited.map((name = '') => (DETACHED.test(name) ? '(no branch)' : name)),
  ]);
  for (const { names, subject } of await logOf(git, path, 'refs/stash', '%gd %P')) {
    const [stash, parent] = names;
    const place = /^(?:WIP on|On) ([^:]+):/.exec(subject)?.[1] ?? '';
    if (place === branch || (places.has(place) && moves.some(({ commit }) => commit === parent)))
      throw new WorkLeftBehind(
        `left work in ${stash} ("${subject.slice(0, 200)}"). In ${path}, pop or drop that stash`,
      );
  }
}

/** Newest first. */
async function logOf(git: Git, path: string, ref: string, format: string) {
  const log = await git.ask(
    path,
    'log',
    '--walk-reflogs',
    '--no-show-signature',
    `--format=${format}%x00%gs`,
    ref,
    '--',
  );
  return (log ? log.split('\n') : []).map((line) => {
    const [names = '', subject = ''] = line.split('\0');
    return { names: names.split(' '), subject };
  });
}
