// What a program printed for a terminal, made fit to read elsewhere. Nothing in it can erase or hide what came before.
// oxlint-disable no-control-regex -- escape sequences are the subject

/** A change of colour or weight. */
export const STYLE = /\x1b\[[\d;:]*m/g;

/** What spinners and progress bars send to redraw a line, and the wrapping of a link. Any other escape is left, to be spelt out. */
const REDRAWING = /\x1b\[(?:\d*[AGK]|\?25[hl])|\x1b\(B|\x1b\]8;[^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)/g;

/** A line that is drawn again goes below the one that it would replace. */
export function withoutRedrawing(output: string): string {
  return output.replace(REDRAWING, '').replace(/\r+\n?/g, '\n');
}

export const withoutEscapes = (output: string): string => withoutRedrawing(output).replace(STYLE, '');

/** How the end of an output starts, if more came before it. */
const CUT = '…\n';
/** Nobody writes a summary this long. */
const MOST_WRITTEN_LINES = 40;
const LAST_LINES = 10;

/** A worker that reports nothing has the end of its output as its summary. Nothing for one that reads as written. */
export function lastWordsOf(summary: string): { earlier: string; last: string } | undefined {
  const lines = withoutRedrawing(summary).trimEnd().split('\n');
  if (!summary.startsWith(CUT) && lines.length <= MOST_WRITTEN_LINES) return undefined;
  return { earlier: lines.slice(0, -LAST_LINES).join('\n'), last: lines.slice(-LAST_LINES).join('\n') };
}
