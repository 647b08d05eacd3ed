import { readFile, stat } from 'node:fs/promises';
import { HandraiseError, toError, type ErrorCode } from '../../base/error.js';

export interface TextFileOptions {
  /** The code of whatever goes wrong with this file. */
  code: ErrorCode;
  mostKib: number;
  /** What to do about a file that cannot be read. */
  mend: string;
  /** For a file that will be written back. */
  keepsBom?: boolean;
}

/** Reads a UTF-8 file that a user wrote. A byte order mark is dropped. */
export async function readTextFile(path: string, options: TextFileOptions): Promise<string> {
  const { code, mostKib, mend, keepsBom } = options;
  const bytes = await readBytes(path, mostKib).catch((cause: unknown) => {
    throw new HandraiseError(code, `Cannot read ${path}: ${toError(cause).message}. ${mend}`, { cause });
  });
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: keepsBom }).decode(bytes);
  } catch (cause) {
    const message = `${path} is not UTF-8 text. Windows tools often save UTF-16 ("Unicode") or ANSI instead. Save it as UTF-8.`;
    throw new HandraiseError(code, message, { cause });
  }
}

async function readBytes(path: string, mostKib: number): Promise<Uint8Array> {
  const stats = await stat(path);
  if (!stats.isFile()) throw new Error('it is not a regular file');
  if (stats.size > mostKib * 1024) throw new Error(`it is larger than the limit of ${mostKib} KiB`);
  return readFile(path);
}
