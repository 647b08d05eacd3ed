// Which project a folder belongs to. It reads git's files itself: a hook runs before every call, and git takes too long.
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import type { Place } from '../../runtime/config/policy/place.js';
import { bestEffort } from '../os/system-calls.js';

export interface Checkout {
  project: string;
  repository: string;
  branch?: string | undefined;
}

const MOST_LINKS = 40;
const MOST_MATCHES = 10_000;

const lineOf = (file: string) => bestEffort(() => readFileSync(file, 'utf8').trim());

/** `startedIn` is the agent's first folder. A `cd` changes the project only into another of its worktrees. */
export function placeOf(cwd: string, startedIn: string, isConfined: boolean): Place & Checkout {
  const first = checkoutOf(startedIn);
  const current = cwd === startedIn ? first : checkoutOf(cwd);
  return { ...(current.repository === first.repository ? current : first), cwd, isConfined, follow };
}

function checkoutOf(folder: string): Checkout {
  const start = realPath(resolve(folder)) ?? folder;
  const home = realPath(homedir());
  // A repository of dotfiles would make the whole home one project.
  for (let project = start; project !== home && project !== dirname(project); project = dirname(project)) {
    const dotGit = join(project, '.git');
    if (!existsSync(dotGit)) continue;
    const gitDir = resolve(project, /^gitdir: (.+)/.exec(lineOf(dotGit) ?? '')?.[1] ?? '.git');
    const head = lineOf(join(gitDir, 'HEAD'));
    const branch = head?.startsWith('ref: ')
      ? head.replace(/^ref: (?:refs\/heads\/)?/, '')
      : head?.slice(0, 7);
    return { project, repository: mainCheckoutOf(gitDir, dotGit) ?? project, branch };
  }
  return { project: start, repository: start };
}

/** Only if the repository lists the worktree too, or any folder could claim its grants. */
function mainCheckoutOf(gitDir: string, dotGit: string): string | undefined {
  const listed = lineOf(join(gitDir, 'gitdir'));
  if (basename(dirname(gitDir)) !== 'worktrees' || listed === undefined) return undefined;
  if (realPath(resolve(gitDir, listed)) !== dotGit) return undefined;
  const shared = realPath(dirname(dirname(gitDir)));
  return shared && basename(shared) === '.git' ? dirname(shared) : shared;
}

function follow(path: string, isGlob = false): string[] | undefined {
  const paths = (isGlob ? expand(path) : [path])?.map((one) => realPath(one));
  return paths?.every((one) => one !== undefined) ? paths : undefined;
}

/** As `realpath`, for a file that need not exist yet, such as the target of a dangling link. */
function realPath(path: string, links = 0): string | undefined {
  const whole = bestEffort(() => realpathSync.native(path));
  if (whole !== undefined || path === dirname(path)) return whole;
  const folder = realPath(dirname(path), links);
  if (folder === undefined) return undefined;
  const file = join(folder, basename(path));
  if (!bestEffort(() => lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink())) return file;
  const target = readlinkSync(file);
  return links < MOST_LINKS
    ? realPath(target.startsWith('/') ? target : `${folder}/${target}`, links + 1)
    : undefined;
}

/** At least all that a shell would match: of a name with wildcards, only the fixed start and end are compared. */
function expand(glob: string): string[] | undefined {
  let paths = [''];
  for (const name of glob.split('/').slice(1)) {
    if (name.includes('**')) return undefined;
    const [, start, end = ''] = /^([^*?[]*)[*?[](?:.*[*?[\]])?(.*)$/s.exec(name) ?? [];
    paths = paths.flatMap((folder) => {
      const entries =
        start === undefined ? [] : ['..', ...(bestEffort(() => readdirSync(`${folder}/`)) ?? [])];
      const matches = entries.filter(
        (entry) =>
          entry.startsWith(start ?? '') && entry.endsWith(end) && (start !== '' || !entry.startsWith('.')),
      );
      // With no match, the shell passes the word on as it is.
      return [name, ...matches].map((entry) => `${folder}/${entry}`);
    });
    if (paths.length > MOST_MATCHES) return undefined;
  }
  return paths;
}
