import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Socket } from 'node:net';
import { delimiter, resolve } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { onAbort } from '../../base/abort.js';
import { toError } from '../../base/error.js';
import { formatDuration } from '../../base/format-time.js';
import { InheritedChain, JOB_VARIABLE, type Environment } from '../../base/inherited-chain.js';
import { randomId } from '../../base/random-id.js';
import type { StepLimits } from '../../runtime/ports/workspaces.js';
import { JobProcesses } from './job-processes.js';
import { checkCanStart, isExecutable } from './programs.js';
import { systemClock } from './system-clock.js';
import { systemProcesses } from './system-processes.js';

/** Enough for the list of two million files. */
const MOST_OUTPUT_BYTES = 256 * 1024 * 1024;
const KEPT_WORDS_CHARACTERS = 1500;
const LOOKS_BEFORE_WEDGED = 3;

/** What handraise does in a repository needs no identity, key or hook of the user's, and starts no daemon. */
const SETTINGS = [
  'user.name=handraise',
  'user.email=handraise@localhost',
  'commit.gpgSign=false',
  'merge.verifySignatures=false',
  'core.hooksPath=/dev/null',
  'core.fsmonitor=',
  'core.quotePath=false',
  'gc.auto=0',
  'maintenance.auto=false',
  'submodule.recurse=false',
].flatMap((setting) => ['-c', setting]);

// A step has a process group of its own, so that it can be ended whole. No signal for our group reaches it there,
// so a subshell ends it when fd 3 closes, which means that this process has died.
const TIED_TO_PARENT = `(read -r _ <&3; trap '' TERM; kill -TERM 0; sleep 1; kill -KILL 0) >/dev/null 2>&1 &
"$@" 3<&-
set -- $?
{ kill -KILL $!; wait; } 2>/dev/null
exit "$1"`;

const UNTIED = 'exec "$@" 3<&-';

/** A step ran to its end, and failed. Its message has the step's own words. */
export class StepFailed extends Error {
  readonly words: string;

  constructor(ending: string, said: string) {
    const words = said && said.replace(/\.?$/, '.');
    super(words ? `${ending}: ${words}` : `${ending}, and said nothing.`);
    this.words = words;
  }
}

/** Runs git and the user's hooks. A step that passes a limit is ended, with all that it started. */
export class Git {
  readonly signal: AbortSignal | undefined;
  readonly #limits: StepLimits;
  #wrapper = TIED_TO_PARENT;
  #index: string | undefined;

  /** The default is for a caller that has no job. */
  constructor(limits: StepLimits = { graceMs: 1000, wedgedAfterMs: 60_000, stepTimeLimitMs: 3_600_000 }) {
    this.signal = limits.signal;
    this.#limits = limits;
  }

  /** For a step that would leave the user's files half changed: no signal stops it, nor the death of this process. */
  toTheEnd(): Git {
    const git = new Git({ ...this.#limits, signal: undefined });
    git.#wrapper = UNTIED;
    return git;
  }

  /** Its commands use this file in place of the worktree's index. */
  withIndex(file: string): Git {
    const git = new Git(this.#limits);
    git.#index = file;
    return git;
  }

  /** The options for `runWith` by which a commit is the user's, as far as git has been told who that is. */
  async asUserIn(folder: string): Promise<string[]> {
    const options: string[] = [];
    for (const name of ['user.name', 'user.email']) {
      const lookUp = this.#step(`git in ${folder}`, ['git', '-C', folder, 'config', name]);
      const value = await lookUp.catch(unlessFailed);
      if (value) options.push('-c', `${name}=${value}`);
    }
    return options;
  }

  /** Gives its output, without the last line break. No hook runs. */
  run(folder: string, verb: string, ...args: string[]): Promise<string> {
    return this.runWith([], folder, verb, ...args);
  }

  /** As `run`, with more of git's own options. */
  runWith(options: string[], folder: string, verb: string, ...args: string[]): Promise<string> {
    return this.#step(`"git ${verb}" in ${folder}`, [
      'git',
      '-C',
      folder,
      ...SETTINGS,
      ...options,
      verb,
      ...args,
    ]);
  }

  /** Runs a command of the user's, within the same limits. */
  async runLine(cwd: string, line: string): Promise<void> {
    await this.#step(`"${line}"`, ['sh', '-c', 'exec sh -c "$1" >&2', 'sh', line], cwd);
  }

  /** As `run`, for a question that git answers by failing. */
  ask(folder: string, verb: string, ...args: string[]): Promise<string | undefined> {
    return this.run(folder, verb, ...args).catch(unlessFailed);
  }

  async succeeds(folder: string, verb: string, ...args: string[]): Promise<boolean> {
    return (await this.ask(folder, verb, ...args)) !== undefined;
  }

  /** For a verb that takes `-z`. */
  async list(folder: string, verb: string, ...args: string[]): Promise<string[]> {
    return (await this.run(folder, verb, '-z', ...args)).split('\0').filter(Boolean);
  }

  /** `git merge --no-verify` came with 2.24. */
  async requireVersion(): Promise<void> {
    const version = await this.run('/', 'version');
    const [major = 0, minor = 0] = version.match(/\d+/g)?.map(Number) ?? [];
    if (major < 2 || (major === 2 && minor < 24))
      throw new Error(`Worktrees need git 2.24 or later, and this is ${version}.`);
  }

  /** Runs a hook of `repository` in `cwd`, as git would, if there is one. `git hook run` needs git 2.36. */
  async runHook(repository: string, cwd: string, name: string, ...args: string[]): Promise<void> {
    const lookUp = (...words: string[]) =>
      this.#step(`git in ${repository}`, ['git', '-C', repository, ...words]);
    const hook = resolve(repository, await lookUp('rev-parse', '--git-path', `hooks/${name}`));
    if (!isExecutable(hook)) return;
    const PATH = [await lookUp('--exec-path'), process.env.PATH].join(delimiter);
    // As under git, all that a hook prints goes to stderr.
    await this.#step(`The hook ${hook}`, ['sh', '-c', '"$@" >&2', 'sh', hook, ...args], cwd, { PATH });
  }

  async #step(what: string, argv: string[], cwd = '/', variables: Environment = {}): Promise<string> {
    this.signal?.throwIfAborted();
    const mark = randomId();
    const env = { ...environmentOfStep(mark), GIT_INDEX_FILE: this.#index, ...variables };
    checkCanStart(argv[0] ?? '', { cwd, env });
    const child = spawn('/bin/sh', ['-c', this.#wrapper, 'handraise', ...argv], {
      cwd,
      env,
      detached: true,
      stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    });
    await once(child, 'spawn');
    const { pid, stdout, stderr } = child;
    if (pid === undefined || !stdout || !(stderr instanceof Socket)) throw new Error('Git has no pipes.');

    const stop = new AbortController();
    const output: Buffer[] = [];
    let [outputBytes, printedBytes, words] = [0, 0, ''];
    stdout.on('data', (chunk: Buffer) => {
      printedBytes += chunk.length;
      if ((outputBytes += chunk.length) <= MOST_OUTPUT_BYTES) output.push(chunk);
      else stop.abort(new Error('It printed too much.'));
    });
    stderr.setEncoding('utf8').on('data', (text: string) => {
      printedBytes += text.length;
      words = (words + text).slice(-KEPT_WORDS_CHARACTERS);
    });
    // The end of stderr is not awaited: a process that a hook has left in the background may hold it for ever.
    const ended = Promise.all([once(child, 'exit'), once(stdout, 'end')]).then(() => nextTurn());

    const leader = await systemProcesses.identify(pid);
    const processes = leader && new JobProcesses(mark, leader, { leaderLives: true });
    const stopWatching = processes && this.#watch(processes, () => printedBytes, stop);
    try {
      if (!stop.signal.aborted) await Promise.race([ended, once(stop.signal, 'abort')]);
      if (stop.signal.aborted)
        await processes?.end(AbortSignal.timeout(Math.min(this.#limits.graceMs, 2 ** 31 - 1)));
    } finally {
      stopWatching?.();
      stderr.unref();
      stdout.destroy();
      child.stdio[3]?.destroy();
    }

    const text = Buffer.concat(output).toString();
    if (stop.signal.aborted)
      throw new Error(`${what} was stopped. ${toError(stop.signal.reason).message} ${words}`.trim());
    if (child.exitCode === 0) return text.replace(/\n$/, '');
    // Git says some things, such as that there is nothing to commit, on stdout alone.
    const said = words.trim() || text.slice(-KEPT_WORDS_CHARACTERS).trim();
    const ending = child.signalCode ? `was killed by ${child.signalCode}` : `exited with ${child.exitCode}`;
    throw new StepFailed(`${what} ${ending}`, said);
  }

  /** Aborts `stop` once a limit is passed, until the returned function is called. */
  #watch(processes: JobProcesses, printedBytes: () => number, stop: AbortController): () => void {
    const { signal, wedgedAfterMs, stepTimeLimitMs } = this.#limits;
    const stopListening = onAbort(signal ? [signal] : [], (reason) => stop.abort(reason));
    if (signal?.aborted) stop.abort(signal.reason);

    let [lastActivity, quietLooks] = [0, 0];
    const lookLater = () => systemClock.after(wedgedAfterMs / LOOKS_BEFORE_WEDGED, () => void look());
    const look = async () => {
      cancelLook = lookLater();
      const activity = (await processes.usage()).cpuMs + printedBytes();
      quietLooks = activity === lastActivity ? quietLooks + 1 : 0;
      lastActivity = activity;
      if (quietLooks >= LOOKS_BEFORE_WEDGED)
        stop.abort(new Error(`It showed no sign of life for ${formatDuration(wedgedAfterMs)}.`));
    };
    let cancelLook = lookLater();
    const cancelLimit = systemClock.after(stepTimeLimitMs, () =>
      stop.abort(new Error(`It ran for ${formatDuration(stepTimeLimitMs)}, which is board.stepTimeLimit.`)),
    );
    return () => {
      stopListening();
      cancelLimit();
      cancelLook();
    };
  }
}

/** For a `catch`: passes on all but the failure of a step. */
export function unlessFailed(error: unknown): undefined {
  if (error instanceof StepFailed) return undefined;
  throw error;
}

function environmentOfStep(mark: string): Environment {
  return {
    ...process.env,
    // It finds the step's processes that have left its group.
    ...new InheritedChain(JOB_VARIABLE, 'git/', process.env).inside([mark]),
    // Set inside a git hook, these would point every command at the hook's repository.
    GIT_DIR: undefined,
    GIT_COMMON_DIR: undefined,
    GIT_WORK_TREE: undefined,
    GIT_TERMINAL_PROMPT: '0',
  };
}
