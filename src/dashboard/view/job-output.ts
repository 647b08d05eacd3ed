import { open } from 'node:fs/promises';
import type { Board, JobUsage } from '../../index.js';

export const STREAMS = ['stdout', 'stderr'] as const;

export type Stream = (typeof STREAMS)[number];

/** A stretch of a log. */
export interface LogPart {
  text: string;
  /** The byte at which it begins, which is where the part before it ends. */
  start: number;
}

export interface JobOutput extends Record<Stream, LogPart> {
  usage?: JobUsage;
}

const PART_BYTES = 64 * 1024;

/** The ends of both logs. */
export async function jobOutput(board: Board, job: string): Promise<JobOutput> {
  const paths = board.jobLogs(job);
  const [stdout, stderr, usage] = await Promise.all([
    logPart(paths.stdout),
    logPart(paths.stderr),
    board.jobUsage(job),
  ]);
  return { stdout, stderr, usage };
}

/** What comes before the byte `end`, from the start of a line if it has one. */
export async function logPart(path: string, end = Infinity): Promise<LogPart> {
  const file = await open(path).catch((error: NodeJS.ErrnoException) => {
    // A handler writes no log, and nor does a command that has yet to start.
    if (error.code !== 'ENOENT') throw error;
  });
  if (!file) return { text: '', start: 0 };
  try {
    const last = Math.min(end, (await file.stat()).size);
    const position = Math.max(0, last - PART_BYTES);
    const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(last - position), position });
    const skipped = position === 0 ? 0 : buffer.subarray(0, bytesRead - 1).indexOf('\n') + 1;
    return { text: buffer.toString('utf8', skipped, bytesRead), start: position + skipped };
  } finally {
    await file.close();
  }
}
