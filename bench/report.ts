export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

export const rounded = (value: number): string => value.toLocaleString('en', { maximumSignificantDigits: 3 });

/** The median, with the lowest and the highest. */
export function spread(values: readonly number[], unit = ''): string {
  return `${rounded(median(values))}${unit} (${rounded(Math.min(...values))} to ${rounded(Math.max(...values))})`;
}

/** Prints Markdown, so that a run can be pasted into the docs. */
export function printTable(title: string, header: string[], rows: string[][]): void {
  const widths = header.map((name, column) =>
    Math.max(name.length, ...rows.map((row) => row[column]?.length ?? 0)),
  );
  const line = (cells: string[]) =>
    `| ${widths.map((width, column) => (cells[column] ?? '').padEnd(width)).join(' | ')} |`;
  console.log(
    ['', title, '', ...[header, widths.map((width) => '-'.repeat(width)), ...rows].map(line)].join('\n'),
  );
}
