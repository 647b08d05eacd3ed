import { closeSync, openSync, readSync, writeSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';

/** The one file that every process appends its notes to. The order of its lines is the witness's order. */
export function openNotebook(path) {
  const file = openSync(path, 'a+');
  const buffer = Buffer.alloc(2 ** 16);
  const decoder = new StringDecoder();
  let position = 0;
  let unfinished = '';

  return {
    // A kill can tear a line. The line break in front keeps the next one whole.
    note: (by, fields) => void writeSync(file, `\n${JSON.stringify({ at: Date.now(), by, ...fields })}\n`),

    *newNotes() {
      for (let bytes; (bytes = readSync(file, buffer, { position })) > 0; position += bytes) {
        const lines = (unfinished + decoder.write(buffer.subarray(0, bytes))).split('\n');
        unfinished = lines.pop();
        yield* lines.flatMap(unlessTorn);
      }
    },

    close: () => closeSync(file),
  };
}

/** Its writer died before it could go on, so it is as if the note had never been begun. */
function unlessTorn(line) {
  try {
    return line ? [JSON.parse(line)] : [];
  } catch {
    return [];
  }
}
