import {
  closeSync,
  fstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { toError } from '../../base/error.js';
import { NEVER_RAN } from './gated-command.js';
import { bestEffort } from './system-calls.js';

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

  printedBytes(): number {
    const sizeOf = (path: string) => bestEffort(() => statSync(path).size) ?? 0;
    return sizeOf(this.stdout) + sizeOf(this.stderr);
  }

  readStdout(mostBytes: number): { text: string; isWhole: boolean } {
    return bestEffort(() => readEnd(this.stdout, mostBytes)) ?? { text: '', isWhole: true };
  }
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
