import { HandraiseError } from '../../base/error.js';

/** Above an actor with every payload at its limit. */
const MOST_LINE_MIB = 256;
const LINE_FEED = 0x0a;

export type Bytes = AsyncIterable<Uint8Array | string>;

export interface Line {
  number: number;
  text: string;
}

export function badExport(line: number, why: string): HandraiseError {
  return new HandraiseError('invalid_export', `Nothing was imported. Line ${line}: ${why}`);
}

/** The lines that are not blank, trimmed. `readline` has no limit on a line, and hides bytes that are not UTF-8. */
export async function* linesOf(source: Bytes): AsyncGenerator<Line> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  let number = 1;
  let pieces: Uint8Array[] = [];
  let size = 0;

  function add(piece: Uint8Array): void {
    pieces.push(piece);
    size += piece.length;
    if (size > MOST_LINE_MIB * 2 ** 20)
      throw badExport(number, `it is longer than the limit of ${MOST_LINE_MIB} MiB.`);
  }

  function finish(): Line {
    const bytes = Buffer.concat(pieces);
    [pieces, size] = [[], 0];
    try {
      return { text: decoder.decode(bytes).trim(), number: number++ };
    } catch {
      throw badExport(
        number,
        'it is not UTF-8 text. The file may be cut off, compressed, or saved as UTF-16 by a Windows tool.',
      );
    }
  }

  for await (const chunk of source) {
    let rest = typeof chunk === 'string' ? Buffer.from(chunk) : chunk;
    for (let end = rest.indexOf(LINE_FEED); end >= 0; end = rest.indexOf(LINE_FEED)) {
      add(rest.subarray(0, end));
      rest = rest.subarray(end + 1);
      const line = finish();
      if (line.text) yield line;
    }
    add(rest);
  }
  const last = finish();
  if (last.text) yield last;
}
