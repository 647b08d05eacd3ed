import type { Environment } from '../../base/inherited-chain.js';
import type { ProcessIdentity } from '../../machines/owner.js';

export interface CommandLaunch {
  command: readonly string[];
  cwd: string;
  /** The whole environment. */
  env: Environment;
  stdin: string;
}

export interface JobLogs {
  stdout: string;
  stderr: string;
}

/** Summed over a job's live processes. */
export interface JobUsage {
  /** Since the last reading. 100 is one whole core. */
  cpuPercent: number;
  cpuMs: number;
  memoryBytes: number;
  processes: number;
}

/** The port for the processes of jobs. It is never called under the write lock. */
export interface Children {
  /** Throws an error fit to show, if the command could not be started. */
  check(command: readonly string[], cwd: string, env: Environment): void;
  /** Rejects with an error fit to show, and then nothing has run. */
  start(job: string, launch: CommandLaunch): Promise<GatedChild>;
  /** A recorded command, live or dead, or nothing if it cannot be probed from here. Never rejects. */
  find(job: string, leader: ProcessIdentity): Promise<Child | undefined>;
  logPaths(job: string): JobLogs;
  /** Resolves if there are none. */
  removeLogs(job: string): Promise<void>;
}

/** A command and all that it has started. No method throws or rejects. */
export interface Child {
  /** Whether the command itself had ended when it was found. */
  readonly wasOver: boolean;
  /** Waits for the command itself, and gives its exit code, or nothing if it crashed. Call it once. */
  exit(): Promise<number | undefined>;
  /** Whether it was abandoned before it was opened. Ask once it has exited. */
  neverRan(): boolean;
  hasProcesses(): Promise<boolean>;
  /** Asks its processes to end, kills them once `force` aborts, and resolves when none is left. */
  end(force: AbortSignal): Promise<void>;
  usage(): Promise<JobUsage>;
  /** The size of its stdout and stderr together. */
  printedBytes(): number;
  /** At most the last `mostBytes` of its stdout. */
  readStdout(mostBytes: number): { text: string; isWhole: boolean };
}

/** A child that exists, and so can be recorded, but does nothing until it is opened. */
interface GatedChild extends Child {
  readonly leader: ProcessIdentity;
  open(): void;
  /** Ends it without running the command. The death of this process does the same. */
  abandon(): void;
}
