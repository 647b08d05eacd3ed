// Which beginning of a command a human is offered to remember. Where none is safe, there is no offer.
import { CHANGE_THE_SHELL } from './allow.js';
import { KEYWORDS, names, programName, SHELLS, WRAPPERS } from './command.js';
import type { Word } from './shell-parser.js';

/** By their arguments alone, these destroy, overwrite, send away or run anything. */
const NEVER = names(
  'at awk bunx case chgrp chmod chown cp crontab curl dd diskutil dropdb fd fdisk find for gawk halt install kill ' +
    'killall launchctl ln mkfs mongo mongosh mount mv mysql nc open osascript parallel parted pipx pkexec pkill pnpx ' +
    'popd poweroff powershell psql pushd pwsh reboot redis-cli rimraf rm rmdir rsync scp screen script sed sftp shred ' +
    'shutdown socat sqlite ssh systemctl tar tee tmux trash truncate umount unlink unzip uvx vi vim wget wipefs ' +
    'csh tcsh nu rbash mksh unshare nsenter runuser xdg-open chrt concurrently cross-env dotenv entr expect gdb ' +
    'gsed gtimeout hyperfine lldb ltrace nodemon taskset valgrind watchexec xvfb-run',
);
/** These run whatever they are given, so the offer must name the script. */
const INTERPRETERS = names(
  'elixir ipython java julia lua node nodejs perl php pypy python r rscript ruby tclsh ts-node tsx',
);
/** What these do depends on their first argument. */
const WITH_VERBS = names(
  'apt apt-get brew bun bundle cargo composer conda deno docker dotnet gem git go gradle gradlew handraise helm hg just ' +
    'kubectl make mvn npm pip pnpm podman poetry pulumi rake svn terraform tofu uv yarn',
);
/** And what these do, on their first two. */
const WITH_TWO_VERBS = names('aws az gcloud gh glab');
const LEADING_VERBS = names(
  'builder compose container image network remote run run-script stash state system tool volume workspace worktree',
);
const UNSAFE_VERBS = names(
  'api apply approve bisect branch checkout clean clear config delete deploy destroy dlx down drop eval exec filter-branch ' +
    'gc kill merge prune publish purge push rebase reflog remove reset restore rm rmi run submodule switch sync tag ' +
    'terminate uninstall unpublish update-ref x',
);
/** The word after one of these is a file or a text, and no verb. */
const WITHOUT_VERBS = names('cat cd diff echo eslint grep head jest ls mkdir pytest rg tail touch wc which');

const VERB = /^[a-z][\w:-]*$/i;
const SCRIPT = /^\w[\w./-]*\.\w+$|^\.\/[\w./-]+$|^--test$/;

/** Without a version or a file system, as in `python3.12` and `mkfs.ext4`. */
const familyOf = (word: string) => programName(word).replace(/(?<=^mkfs)\..*|(?<=[a-z])[\d.]+$/, '');

const isUnsafe = (family: string) =>
  [NEVER, SHELLS, WRAPPERS, KEYWORDS, CHANGE_THE_SHELL].some((set) => set.has(family));

const runsOthers = (word: string) => [SHELLS, WRAPPERS, INTERPRETERS].some((set) => set.has(familyOf(word)));

export function prefixOf(command: Word[]): string[] | undefined {
  const words = command.slice(0, 3).map(({ text, literal }) => (literal ? text : ''));
  const [program = '', first = '', second = ''] = words;
  const family = familyOf(program);
  if (!/^[\w./+-]+$/.test(program) || isUnsafe(family)) return undefined;

  if (INTERPRETERS.has(family)) {
    if (first === '-m') return WITHOUT_VERBS.has(second) || second === 'unittest' ? words : undefined;
    return SCRIPT.test(first) ? [program, first] : undefined;
  }
  if (WITHOUT_VERBS.has(family)) return [program];

  // No list has every wrapper. One shows itself by being handed a program, as in `yarn node` or `retry -- npm test`.
  const isHandedProgram = WITH_VERBS.has(family)
    ? runsOthers(first)
    : !WITH_TWO_VERBS.has(family) &&
      command.slice(1).some(({ text }) => !text.includes('/') && (runsOthers(text) || WITH_VERBS.has(text)));
  if (isHandedProgram) return undefined;

  const isSafeVerb = (word: string) =>
    VERB.test(word) && !UNSAFE_VERBS.has(word.replace(/-.*/, '')) && !UNSAFE_VERBS.has(word);
  if (WITH_TWO_VERBS.has(family) || LEADING_VERBS.has(first)) {
    const runsAnything =
      isUnsafe(familyOf(second)) ||
      INTERPRETERS.has(familyOf(second)) ||
      (first === 'run' && (WITH_VERBS.has(second) || ['docker', 'kubectl', 'podman'].includes(family)));
    return (LEADING_VERBS.has(first) || isSafeVerb(first)) && isSafeVerb(second) && !runsAnything
      ? words
      : undefined;
  }
  if (VERB.test(first)) return isSafeVerb(first) ? [program, first] : undefined;
  return WITH_VERBS.has(family) ? undefined : [program];
}
