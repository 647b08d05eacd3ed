import { fit, pad, widthOf } from './columns.js';
import type { Line, Span } from './line.js';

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
