import type { Environment } from '../../base/inherited-chain.js';
import type { JobEnding } from '../../machines/job/ending.js';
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

interface LogTerms {
  /** For each log. Past it, the log's beginning is dropped. */
  mostBytes: number;
  /** The job's result is read from its stdout. */
  holdsResult: boolean;
}

/** Summed over a job's live processes. The CPU counts those that have ended too. */
export interface JobUsage {
  /** Since the last reading. 100 is one whole core. */
  cpuPercent: number;
  cpuMs: number;
  memoryBytes: number;
  processes: number;
}

interface FreeLogsOptions {
  /** Counted from a log's last change. */
  olderThanMs: number;
  dryRun: boolean;
  /** Without it, as when the store cannot be opened, only the job's own files tell whether it has ended. */
  isSettled?: (job: string) => Promise<boolean>;
}

/** The port for the processes of jobs. It is never called under the write lock. */
export interface Children {
  /** Throws an error fit to show, if the command could not be started. */
  check(command: readonly string[], cwd: string, env: Environment): void;
  /** Rejects with an error fit to show, and then nothing has run. */
  start(job: string, launch: CommandLaunch, logs: LogTerms): Promise<GatedChild>;
  /** A recorded command, live or dead, or nothing if it cannot be probed from here. Never rejects. */
  find(job: string, leader: ProcessIdentity): Promise<Child | undefined>;
  logPaths(job: string): JobLogs;
  /** Resolves if there are none. */
  removeLogs(job: string): Promise<void>;
  /** Whether the disk that holds the logs is as good as full. */
  diskIsFull(): boolean;
  /** Cuts the logs of commands that have ended down to their last lines, and gives the bytes that this frees. */
  freeLogs(options: FreeLogsOptions): Promise<number>;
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
  /** Notes beside its logs why it is being stopped, for whoever sees it exit. It works on a full disk. */
  noteStop(ending: JobEnding): void;
  notedStop(): JobEnding | undefined;
  /** Call it once nothing of it runs. Its logs are then within their cap. */
  release(): Promise<void>;
  /** All that it has written to stdout and stderr. */
  printedBytes(): number;
  /** At most the last `mostBytes` of its stdout. */
  readStdout(mostBytes: number): { text: string; isWhole: boolean };
  /** At most the last `mostBytes` of its stderr. */
  readStderr(mostBytes: number): string;
}

/** A child that exists, and so can be recorded, but does nothing until it is opened. */
interface GatedChild extends Child {
  readonly leader: ProcessIdentity;
  open(): void;
  /** Ends it without running the command. The death of this process does the same. */
  abandon(): void;
}
