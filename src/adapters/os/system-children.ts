import { watch } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { toError } from '../../base/error.js';
import type { ProcessIdentity } from '../../machines/owner.js';
import type { Child, Children } from '../../runtime/ports/children.js';
import { CpuMeter } from './cpu-meter.js';
import { whyDiskIsFull } from './disk-space.js';
import { startBehindGate } from './gated-command.js';
import { JobFiles } from './job-files.js';
import { JobProcesses } from './job-processes.js';
import { startLogTrimmer, type LogTrimmer } from './log-trimmer.js';
import { checkCanStart } from './programs.js';
import { bestEffort, codeOf } from './system-calls.js';
import { systemProcesses } from './system-processes.js';

/** A command that crashes writes no exit file, so its process is probed as well. */
const PROBE_EVERY_MS = 500;
/** Nothing says when another process's job has ended, so the meters that were read longest ago are dropped. */
const MOST_METERS = 1000;

/** Commands as process groups, each with a folder of its own under `logs`. */
export function systemChildren(logs: string): Children {
  const meters = new Map<string, CpuMeter>();
  function processesOf(job: string, leader: ProcessIdentity, leaderLives: boolean): JobProcesses {
    const meter = meters.get(job) ?? new CpuMeter();
    meters.delete(job);
    meters.set(job, meter);
    const [oldest] = meters.keys();
    if (oldest && meters.size > MOST_METERS) meters.delete(oldest);
    return new JobProcesses(job, leader, { leaderLives, meter });
  }

  return {
    check: ([program = ''], cwd, env) => checkCanStart(program, { cwd, env }),

    logPaths(job) {
      const { stdout, stderr } = new JobFiles(logs, job);
      return { stdout, stderr };
    },

    async removeLogs(job) {
      // An id may have come from an imported file, and must not lead out of the folder.
      if (/^[\w-]+$/.test(job)) await rm(new JobFiles(logs, job).folder, { recursive: true, force: true });
    },

    diskIsFull: () => whyDiskIsFull(logs) !== undefined,

    async freeLogs({ olderThanMs, dryRun, isSettled: askStore }) {
      const before = Date.now() - olderThanMs;
      const jobs = await readdir(logs).catch((error: unknown) => {
        if (codeOf(error) !== 'ENOENT') throw error;
      });
      let freedBytes = 0;
      for (const job of jobs ?? []) {
        const files = new JobFiles(logs, job);
        const isSettled = (await askStore?.(job)) ?? false;
        if (isSettled || files.hasEnded()) freedBytes += files.free(before, { dryRun, isSettled });
      }
      return freedBytes;
    },

    async start(job, { command, cwd, env, stdin }, { mostBytes, holdsResult }) {
      const files = new JobFiles(logs, job);
      const gated = await files.withStdio(stdin, (stdio) =>
        startBehindGate(command, { cwd, env, stdio, exitFile: files.exit }),
      );
      const leader = await systemProcesses.identify(gated.pid);
      if (!leader) {
        gated.abandon();
        throw new Error('Its process was killed before the command could run.');
      }
      const trimmer = await startLogTrimmer(files, leader.pid, mostBytes).catch((cause: unknown) => {
        gated.abandon();
        throw new Error(`Its logs cannot be capped, so nothing ran (${toError(cause).message}).`, { cause });
      });
      if (holdsResult) files.noteHoldsResult();
      return {
        ...childOf(files, processesOf(job, leader, true), trimmer),
        leader,
        wasOver: false,
        open: () => gated.open(),
        abandon: () => gated.abandon(),
        exit: () => gated.exited.then(({ exitCode, signal }) => (signal ? files.exitCode() : exitCode)),
      };
    },

    async find(job, leader) {
      const verdict = await systemProcesses.probe(leader);
      if (verdict === 'unknown') return undefined;
      const files = new JobFiles(logs, job);
      return {
        ...childOf(files, processesOf(job, leader, verdict === 'alive')),
        wasOver: verdict === 'gone' || files.exitCode() !== undefined,
        exit: () => watchForExit(files, leader),
      };
    },
  };
}

/** The trimmer of a command that another process started goes on by itself. */
function childOf(
  files: JobFiles,
  processes: JobProcesses,
  trimmer?: LogTrimmer,
): Omit<Child, 'exit' | 'wasOver'> {
  return {
    neverRan: () => files.neverRan(),
    hasProcesses: () => processes.any(),
    end: (force) => processes.end(force),
    usage: () => processes.usage(),
    noteStop: (ending) => files.noteStop(ending),
    notedStop: () => files.notedStop(),
    async release() {
      await trimmer?.stop();
      files.noteEnded();
    },
    printedBytes: () => files.printedBytes(),
    readStdout: (mostBytes) => files.readStdout(mostBytes),
    readStderr: (mostBytes) => files.readStderr(mostBytes),
  };
}

/** Only a parent is told of an exit, so any other process watches the exit file. The watch keeps no process alive. */
function watchForExit(files: JobFiles, leader: ProcessIdentity): Promise<number | undefined> {
  return new Promise((resolve) => {
    const look = async () => {
      if (files.exitCode() === undefined && (await systemProcesses.probe(leader)) !== 'gone') return;
      clearInterval(poll);
      watcher?.close();
      resolve(files.exitCode());
    };
    const poll = setInterval(() => void look(), PROBE_EVERY_MS).unref();
    const watcher = bestEffort(() => watch(files.folder, { persistent: false }));
    watcher?.on('change', (_, name) => name === 'exit' && void look()).on('error', () => {});
    void look();
  });
}
