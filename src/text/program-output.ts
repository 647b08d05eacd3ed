// What a program printed for a terminal, made fit to read elsewhere. Nothing in it can erase or hide what came before.
// oxlint-disable no-control-regex -- escape sequences are the subject

/** A change of colour or weight. */
export const STYLE = /\x1b\[[\d;:]*m/g;

/** What spinners and progress bars send to redraw a line. Any other escape is left, to be spelt out. */
const REDRAWING = /\x1b\[(?:\d*[AGK]|\?25[hl])|\x1b\(B/g;

/** The start of a link, with an address that a terminal would not show, or its end, with none. */
const LINK = /\x1b\]8;[\w=:-]{0,64};([^\x07\x1b\n]{0,2000})(?:\x07|\x1b\\)/g;

/** A line that is drawn again goes below the one that it would replace. */
export function withoutRedrawing(output: string): string {
  return output
    .replace(REDRAWING, '')
    .replace(LINK, (_, address: string) => address && `<${address}> `)
    .replace(/\r+\n?/g, '\n');
}

export const withoutEscapes = (output: string): string => withoutRedrawing(output).replace(STYLE, '');

/** How the end of an output starts, if more came before it. */
const CUT = '…\n';
const LAST_LINES = 10;

/** A worker that reports nothing has the end of its output as its summary. Nothing for one that may have been written. */
export function lastWordsOf(summary: string): { earlier: string; last: string } | undefined {
  if (!summary.startsWith(CUT)) return undefined;
  const lines = withoutRedrawing(summary).trimEnd().split('\n');
  return { earlier: lines.slice(0, -LAST_LINES).join('\n'), last: lines.slice(-LAST_LINES).join('\n') };
}
