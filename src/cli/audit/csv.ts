import { stringify } from 'csv-stringify/sync';
import type { AuditEntry } from '../../index.js';
import { visible, visibleJson } from '../../internal.js';

const COLUMNS = [
  'at',
  'id',
  'session',
  'tool',
  'title',
  'type',
  'by',
  'groups',
  'via',
  'counted',
  'edited',
  'remember',
  'answer',
  'as',
  'tried',
  'receipt',
  'reason',
  'approvers',
  'inputDigest',
  'input',
  'result',
  'state',
] as const satisfies (keyof AuditEntry)[];

/** Excel holds 32,767 in a cell, and spills the rest into new rows, where it could begin a formula. */
const CELL_CHARACTERS = 32_000;

/** Such as 007, 1e5, 3/4, 12:30, 50% or true, which a spreadsheet would turn into a value. */
const LOOKS_LIKE_A_VALUE = /^[\d\s.,:/%()+\p{Sc}-]+(?:e[+-]?\d+)?$|^\s*(?:true|false)\s*$/iu;

/** Where the list separator is a semicolon, a spreadsheet begins a cell at each one, whatever the quotes. */
const BEFORE_A_FORMULA = /(?<=;)(?=[ "]{0,20}[=+@-])|^(?= +[=+@-])/g;

const FORMAT = {
  quoted: true,
  quoted_empty: true,
  escape_formulas: true,
  record_delimiter: 'windows',
} as const;

/** With the byte order mark by which Excel knows UTF-8. */
export const csvHeader = (): string => stringify([[...COLUMNS]], { ...FORMAT, bom: true });

export const csvRow = (entry: AuditEntry): string =>
  stringify([COLUMNS.map((column) => asTextCell(textOf(entry, column)))], FORMAT);

function textOf(entry: AuditEntry, column: (typeof COLUMNS)[number]): string {
  if (column === 'input' || column === 'result')
    return entry[column] === undefined ? '' : visibleJson(JSON.stringify(entry[column]));
  const value = entry[column] ?? '';
  return value === true ? 'yes' : visible([value].flat().join(', '));
}

function asTextCell(text: string): string {
  const safe = text.replaceAll(BEFORE_A_FORMULA, "'");
  if (safe.length > CELL_CHARACTERS) return `${safe.slice(0, CELL_CHARACTERS)}… (cut: --json has it all)`;
  return LOOKS_LIKE_A_VALUE.test(safe) ? `'${safe}` : safe;
}
