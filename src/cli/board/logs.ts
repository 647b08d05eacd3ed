import { createReadStream, existsSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Task } from '../../index.js';
import { readTrimNotice, visibleText } from '../../internal.js';
import { withoutEscapes } from '../../text/program-output.js';
import { EXIT, Refusal } from '../exit.js';
import { note, printJson, stdoutClosed } from '../output/print.js';
import { requireTask, type BoardInvocation } from './lookup.js';
import { labelOf } from './wording.js';

const FOLLOW_EVERY_MS = 200;

export interface LogsOptions {
  number?: number;
  follow?: boolean;
}

export async function logs(
  { board, json }: BoardInvocation,
  name: string,
  { number, follow }: LogsOptions,
): Promise<number> {
  const task = await requireTask(board, name);
  const job = jobOf(task, number);
  const paths = board.jobLogs(job);
  if (json) {
    printJson(paths);
    return EXIT.done;
  }
  const copiers = [new LogCopier(paths.stdout, process.stdout), new LogCopier(paths.stderr, process.stderr)];
  // A worker that has reported still has its last words to say.
  const isAtWork = async () =>
    (await board.get(task.id))?.attempt?.job === job || Boolean((await board.jobUsage(job))?.processes);
  for (;;) {
    // Asked before the copy, so that the last round has all that the attempt wrote.
    const goesOn = follow && !stdoutClosed.aborted && (await isAtWork());
    for (const copier of copiers) await copier.copyWhatIsNew();
    if (!goesOn) break;
    await sleep(FOLLOW_EVERY_MS);
  }
  if (copiers.every(({ copiedBytes }) => copiedBytes === 0)) note('That attempt has no output.');
  return EXIT.done;
}

function jobOf(task: Task, number: number | undefined): string {
  const attempts = [...task.attempts, ...(task.attempt ? [task.attempt] : [])];
  const [first, last] = [attempts.at(0), attempts.at(-1)];
  if (!first || !last) throw new Refusal(`${labelOf(task)} has had no attempt yet.`);
  const attempt = number === undefined ? last : attempts.find((candidate) => candidate.number === number);
  if (!attempt)
    throw new Refusal(`${labelOf(task)} has no attempt ${number}, only ${first.number} to ${last.number}.`);
  if (!attempt.job)
    throw new Refusal(
      `Attempt ${attempt.number} has no logs: ${attempt.worker} claimed it, not a dispatcher.`,
    );
  return attempt.job;
}

/** A terminal gets text, and a pipe the very bytes. */
class LogCopier {
  /** Of all that was printed, with what the cap has dropped. */
  copiedBytes = 0;
  readonly #path: string;
  readonly #output: NodeJS.WriteStream;
  readonly #decoder = new StringDecoder();

  constructor(path: string, output: NodeJS.WriteStream) {
    this.#path = path;
    this.#output = output;
  }

  async copyWhatIsNew(): Promise<void> {
    if (!existsSync(this.#path)) return;
    const { droppedBytes, noticeBytes } = readTrimNotice(this.#path);
    // If what was dropped had not all been copied, the file's first line says so.
    const start = this.copiedBytes < droppedBytes ? 0 : this.copiedBytes - droppedBytes + noticeBytes;
    let position = start;
    const chunks: AsyncIterable<Buffer> = createReadStream(this.#path, { start });
    for await (const chunk of chunks) {
      // After another trim, the file's bytes lie elsewhere in the output.
      if (stdoutClosed.aborted || readTrimNotice(this.#path).droppedBytes !== droppedBytes) return;
      position += chunk.length;
      this.copiedBytes = droppedBytes + position - noticeBytes;
      const data = this.#output.isTTY ? visibleText(withoutEscapes(this.#decoder.write(chunk))) : chunk;
      await new Promise((written) => this.#output.write(data, written));
    }
  }
}
