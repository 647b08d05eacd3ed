import stringWidth from 'string-width';
import { plainProse, visible } from '../../internal.js';
import { textOf, toneOf, type Line, type Span, type Tone } from './print.js';

const CONTINUATION = { text: '↳ ', tone: 'dim' } as const;

/** More than this many units never share a column, so `fit` need not read the rest of a huge text. */
const UNITS_PER_COLUMN_MAX = 10;

/** A character, with those that make one emoji of it. On a row without it, they would be spelt out. */
const CHARACTER = /.(?:[\ufe0f\u20e3\p{Emoji_Modifier}\u{e0020}-\u{e007f}]|\u200d.){0,10}/gsu;

/** The emoji selector widens the character before it. */
const widths = new Map([['\ufe0f', 1]]);

/**
 * Terminals differ on which characters join into one cell. Counting each alone may leave a row short,
 * but never pushes its end off the screen.
 */
function widthOfCharacter(character: string): number {
  if (character < '\x7f') return 1;
  const width = widths.get(character) ?? stringWidth(character);
  widths.set(character, width);
  return width;
}

export function widthOf(line: Line): number {
  let width = 0;
  for (const span of line)
    for (const character of visible(textOf(span))) width += widthOfCharacter(character);
  return width;
}

/** One row of at most `width` columns, which ends in … if anything is left out. */
export function fit(line: Line, width: number): Line {
  const start = line.map((span) => ({
    text: textOf(span).slice(0, (width + 1) * UNITS_PER_COLUMN_MAX),
    tone: toneOf(span),
  }));
  if (widthOf(start) <= width) return line;
  return width < 1 ? [] : [...(breakUp(start, width - 1, 0)[0] ?? []), '…'];
}

/** Exactly `width` columns. */
export function pad(line: Line, width: number): Line {
  const fitted = fit(line, width);
  return [...fitted, ' '.repeat(Math.max(0, width - widthOf(fitted)))];
}

/** All of the line. Each further row is marked, so that padding cannot pass for a line break. */
export function wrap(line: Line, width: number, indent = 0): Line[] {
  const margin = [' '.repeat(indent), CONTINUATION];
  return breakUp(line, width, widthOf(margin)).map((row, index) => (index === 0 ? row : [...margin, ...row]));
}

/** Puts as many items on each row as fit, and splits none. */
export function flow(items: readonly Line[], width: number, gap: string): Line[] {
  const rows: Line[] = [];
  for (const item of items) {
    const last = rows.at(-1);
    const joined = last && [...last, gap, ...item];
    if (joined && widthOf(joined) <= width) rows[rows.length - 1] = joined;
    else rows.push(...wrap(item, width));
  }
  return rows;
}

/** Breaks between words. Each further row is marked, so that none can pass for a line of its own. */
export function wrapWords(text: string, width: number, tone?: Tone): Line[] {
  const words = plainProse(text)
    .split(' ')
    .map((word) => [{ text: word, tone }]);
  return flow(words, width - widthOf([CONTINUATION]), ' ').map((row, index) =>
    index === 0 || row.includes(CONTINUATION) ? row : [CONTINUATION, ...row],
  );
}

function breakUp(line: Line, width: number, marginWidth: number): Line[] {
  let row: Span[] = [];
  const rows = [row];
  let used = 0;
  for (const span of line) {
    const text = visible(textOf(span));
    const tone = toneOf(span);
    let start = 0;
    let end = 0;
    for (const [character] of text.matchAll(CHARACTER)) {
      let characterWidth = 0;
      for (const part of character) characterWidth += widthOfCharacter(part);
      if (used + characterWidth > width) {
        row.push({ text: text.slice(start, end), tone });
        rows.push((row = []));
        used = marginWidth;
        start = end;
      }
      used += characterWidth;
      end += character.length;
    }
    row.push({ text: text.slice(start), tone });
  }
  return rows;
}

const GAP = '  ';
const PADDED_WIDTH_MAX = 24;

/** Aligned columns, of which the last takes what is left of `width`. With no limit, nothing is cut. */
export function table(headings: string[], body: Span[][], width: number): { lines: Line[]; isCut: boolean } {
  const rows = [headings.map((text): Span => ({ text, tone: 'dim' })), ...body];
  const widths = headings
    .slice(0, -1)
    .map((_, column) => rows.reduce((widest, row) => Math.max(widest, widthOf([row[column] ?? ''])), 0))
    .map((widest) => Math.min(widest, PADDED_WIDTH_MAX));

  let isCut = false;
  const lines = rows.map((row) => {
    const line = row.flatMap((cell, column) => {
      const columnWidth = widths[column];
      if (columnWidth === undefined) return [cell];
      const overflows = widthOf([cell]) > columnWidth;
      if (overflows && width === Infinity) return [cell, GAP];
      isCut ||= overflows;
      return [...pad([cell], columnWidth), GAP];
    });
    const fitted = width === Infinity ? line : fit(line, width);
    isCut ||= fitted !== line;
    return fitted;
  });
  return { lines, isCut };
}
