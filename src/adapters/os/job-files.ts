import {
  closeSync,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { toError } from '../../base/error.js';
import { limits } from '../../base/limits.js';
import type { JobEnding } from '../../machines/job/ending.js';
import { NEVER_RAN } from './gated-command.js';
import { ENDED, readTrimNotice, trimNotice } from './log-trimmer.js';
import { bestEffort } from './system-calls.js';

const STOP_CAUSES = ['cancelled', 'interrupted', 'timedOut', 'wedged'] as const;
const HOLDS_RESULT = 'holds-result';
/** What is left of a log that is freed: enough for a task's summary. */
const LAST_LINES_BYTES = 4096;

const sizeOf = (path: string) => bestEffort(() => statSync(path).size) ?? 0;

/** A command's streams and exit status. They are files, so that the command can outlive whoever started it. */
export class JobFiles {
  readonly folder: string;
  readonly stdout: string;
  readonly stderr: string;
  readonly exit: string;

  constructor(logs: string, job: string) {
    this.folder = join(logs, job);
    this.stdout = join(this.folder, 'stdout');
    this.stderr = join(this.folder, 'stderr');
    this.exit = join(this.folder, 'exit');
  }

  /** Makes the files, and keeps their descriptors open until `use` settles. */
  async withStdio<T>(input: string, use: (stdio: [number, number, number]) => Promise<T>): Promise<T> {
    const opened: number[] = [];
    const open = (path: string, flags: string) => {
      const descriptor = openSync(path, flags, 0o600);
      opened.push(descriptor);
      return descriptor;
    };
    try {
      return await use(this.#makeStdio(input, open));
    } finally {
      for (const descriptor of opened) closeSync(descriptor);
    }
  }

  #makeStdio(input: string, open: (path: string, flags: string) => number): [number, number, number] {
    try {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      const stdin = join(this.folder, 'stdin');
      writeFileSync(stdin, input, { mode: 0o600 });
      return [open(stdin, 'r'), open(this.stdout, 'a'), open(this.stderr, 'a')];
    } catch (cause) {
      const why = toError(cause).message;
      throw new Error(`Its logs cannot be opened in ${this.folder}, so nothing ran (${why}).`, { cause });
    }
  }

  /** The line break shows that the whole number has been written. */
  exitCode(): number | undefined {
    const text = bestEffort(() => readFileSync(this.exit, 'utf8')) ?? '';
    return /^\d{1,3}\n$/.test(text) ? Number(text) : undefined;
  }

  neverRan(): boolean {
    return bestEffort(() => readFileSync(this.exit, 'utf8')) === `${NEVER_RAN}\n`;
  }

  /** The cause is in the name, since a full disk still takes an empty file. */
  noteStop({ cause, reason }: JobEnding): void {
    if (!this.notedStop()) this.#mark(`stopped-${cause}`, reason);
  }

  notedStop(): JobEnding | undefined {
    const cause = STOP_CAUSES.find((name) => this.#has(`stopped-${name}`));
    const reason = cause && bestEffort(() => readFileSync(join(this.folder, `stopped-${cause}`), 'utf8'));
    return cause && { cause, reason: reason || 'It was stopped while the disk was full.' };
  }

  noteEnded(): void {
    this.#mark(ENDED);
  }

  noteHoldsResult(): void {
    this.#mark(HOLDS_RESULT);
  }

  hasEnded(): boolean {
    return this.#has(ENDED) || existsSync(this.exit);
  }

  /** Cuts the streams that have not changed since `before` down to their last lines. Gives the bytes freed. */
  free(before: number, { dryRun, isSettled }: { dryRun: boolean; isSettled: boolean }): number {
    const mayBeResult = !isSettled && this.#has(HOLDS_RESULT) && sizeOf(this.stdout) <= limits.payloadBytes;
    let freedBytes = 0;
    for (const path of [join(this.folder, 'stdin'), this.stderr, ...(mayBeResult ? [] : [this.stdout])]) {
      const stats = bestEffort(() => statSync(path));
      if (!stats || stats.size <= 2 * LAST_LINES_BYTES || Math.floor(stats.mtimeMs) > before) continue;
      const notice = trimNotice(printedTo(path) - LAST_LINES_BYTES);
      const left = notice + readEnd(path, LAST_LINES_BYTES).text;
      if (!dryRun) {
        truncateSync(path);
        // Another writer may have taken the space already.
        bestEffort(() => writeFileSync(path, left));
      }
      freedBytes += stats.size - Buffer.byteLength(left);
    }
    return freedBytes;
  }

  #mark(name: string, text = ''): void {
    bestEffort(() => writeFileSync(join(this.folder, name), text, { mode: 0o600 }));
  }

  #has(name: string): boolean {
    return existsSync(join(this.folder, name));
  }

  printedBytes(): number {
    return printedTo(this.stdout) + printedTo(this.stderr);
  }

  readStdout(mostBytes: number): { text: string; isWhole: boolean } {
    return bestEffort(() => readEnd(this.stdout, mostBytes)) ?? { text: '', isWhole: true };
  }

  readStderr(mostBytes: number): string {
    return bestEffort(() => readEnd(this.stderr, mostBytes).text) ?? '';
  }
}

function printedTo(path: string): number {
  const { droppedBytes, noticeBytes } = readTrimNotice(path);
  return droppedBytes + sizeOf(path) - noticeBytes;
}

function readEnd(path: string, mostBytes: number): { text: string; isWhole: boolean } {
  const descriptor = openSync(path, 'r');
  try {
    const { size } = fstatSync(descriptor);
    const buffer = Buffer.alloc(Math.min(size, mostBytes));
    const length = readSync(descriptor, buffer, 0, buffer.length, size - buffer.length);
    const text = buffer.toString('utf8', 0, length);
    const isWhole = size <= mostBytes;
    // The cut may fall within a character.
    return { text: isWhole ? text : text.replace(/^\uFFFD{1,3}/, ''), isWhole };
  } finally {
    closeSync(descriptor);
  }
}
