import { watch } from 'node:fs';
import { rm } from 'node:fs/promises';
import type { ProcessIdentity } from '../../machines/owner.js';
import type { Child, Children } from '../../runtime/ports/children.js';
import { startBehindGate } from './gated-command.js';
import { JobFiles } from './job-files.js';
import { JobProcesses } from './job-processes.js';
import { checkCanStart } from './programs.js';
import { bestEffort } from './system-calls.js';
import { systemProcesses } from './system-processes.js';

/** A command that crashes writes no exit file, so its process is probed as well. */
const PROBE_EVERY_MS = 500;

/** Commands as process groups, each with a folder of its own under `logs`. */
export function systemChildren(logs: string): Children {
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

    async start(job, { command, cwd, env, stdin }) {
      const files = new JobFiles(logs, job);
      const gated = await files.withStdio(stdin, (stdio) =>
        startBehindGate(command, { cwd, env, stdio, exitFile: files.exit }),
      );
      const leader = await systemProcesses.identify(gated.pid);
      if (!leader) {
        gated.abandon();
        throw new Error('Its process was killed before the command could run.');
      }
      return {
        ...childOf(files, new JobProcesses(job, leader, { leaderLives: true })),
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
        ...childOf(files, new JobProcesses(job, leader, { leaderLives: verdict === 'alive' })),
        wasOver: verdict === 'gone' || files.exitCode() !== undefined,
        exit: () => watchForExit(files, leader),
      };
    },
  };
}

function childOf(files: JobFiles, processes: JobProcesses): Omit<Child, 'exit' | 'wasOver'> {
  return {
    neverRan: () => files.neverRan(),
    hasProcesses: () => processes.any(),
    end: (force) => processes.end(force),
    usage: () => processes.usage(),
    printedBytes: () => files.printedBytes(),
    readStdout: (mostBytes) => files.readStdout(mostBytes),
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
