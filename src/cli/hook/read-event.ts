import { readSync } from 'node:fs';
import { codeOf, limits, toError, tooLarge } from '../../internal.js';

/** An input at its limit, however the host escapes it. */
const MOST_STDIN_BYTES = 4 * limits.payloadBytes;

/** The JSON that an agent gives a hook on stdin. */
export async function readEvent(
  stdin: AsyncIterable<Buffer> | Iterable<Buffer> = process.stdin,
): Promise<unknown> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of stdin) {
    bytes += chunk.length;
    if (bytes > MOST_STDIN_BYTES) throw tooLarge("the hook's input", MOST_STDIN_BYTES);
    chunks.push(chunk);
  }
  try {
    return JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks)));
  } catch (cause) {
    throw new Error(`The hook's input cannot be read. ${toError(cause).message}`, { cause });
  }
}

/** For a hook that has nothing else to do meanwhile. Setting up `process.stdin` costs a quarter of Node's start. */
export function* stdinWithoutStream(): Generator<Buffer> {
  for (;;) {
    const chunk = Buffer.allocUnsafe(65_536);
    try {
      const bytes = readSync(0, chunk);
      if (bytes === 0) return;
      yield chunk.subarray(0, bytes);
    } catch (error) {
      // An agent may hand over a pipe that does not block, before it has written to it.
      if (codeOf(error) !== 'EAGAIN') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}
