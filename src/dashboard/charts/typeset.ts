import type { Paragraph, Span, Style } from './wording.js';

export const FONTS: Record<Style, { size: number; bold?: true }> = {
  title: { size: 22, bold: true },
  name: { size: 16, bold: true },
  note: { size: 13 },
  tag: { size: 12 },
  event: { size: 13, bold: true },
  timer: { size: 13, bold: true },
  guard: { size: 13 },
  action: { size: 12 },
  receipt: { size: 13 },
};

/** Lines of text, placed from the block's top left corner. */
export interface TextBlock {
  width: number;
  height: number;
  lines: { x: number; baseline: number; spans: Span[] }[];
}

const PARAGRAPH_GAP = 4;
const HANGING_INDENT = 10;

export function typeset(paragraphs: Paragraph[], maxWidth: number, { hanging = false } = {}): TextBlock {
  const block: TextBlock = { width: 0, height: 0, lines: [] };
  for (const paragraph of paragraphs) {
    if (block.height > 0) block.height += PARAGRAPH_GAP;
    for (const [index, spans] of wrap(paragraph, maxWidth).entries()) {
      const size = Math.max(...spans.map(({ style }) => FONTS[style].size));
      const x = hanging && index > 0 ? HANGING_INDENT : 0;
      block.lines.push({ x, baseline: block.height + size - 1, spans });
      block.height += size + 3;
      block.width = Math.max(block.width, x + widthOf(spans));
    }
  }
  return block;
}

function wrap(paragraph: Paragraph, maxWidth: number): Span[][] {
  const lines: Span[][] = [];
  for (const span of paragraph) {
    const line = lines.at(-1);
    if (line && widthOf([...line, span]) <= maxWidth) line.push(span);
    else lines.push([span]);
  }
  return lines;
}

/** Helvetica's widths in ems, rounded up. Measuring a real font would vary from machine to machine. */
const EMS: [RegExp, number][] = [
  [/[ijl'’]/, 0.23],
  [/[ ftI.,:;/[\]]/, 0.28],
  [/[r()“”-]/, 0.34],
  [/[cksvxyz]/, 0.5],
  [/[mwM]/, 0.84],
  [/[a-z\d#]/, 0.56],
  [/[A-V]/, 0.74],
];

const emsOf = (letter: string) => EMS.find(([letters]) => letters.test(letter))?.[1] ?? 1;

export function widthOf(spans: Span[]): number {
  let width = 0;
  for (const [index, { style, text }] of spans.entries()) {
    const { size, bold } = FONTS[style];
    for (const letter of index > 0 ? ` ${text}` : text) width += emsOf(letter) * size * (bold ? 1.1 : 1);
  }
  return Math.ceil(width);
}
