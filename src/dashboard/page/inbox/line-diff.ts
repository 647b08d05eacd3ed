export interface DiffLine {
  change: 'kept' | 'removed' | 'added';
  text: string;
}

/** Of the table of common lengths. A larger edit is shown as all removed and all added, which is still true. */
const MOST_CELLS = 1_000_000;

const linesOf = (text: string): string[] => (text === '' ? [] : text.split('\n'));

/** Every line of both texts, in order: no context is folded away. */
export function lineDiff(before: string, after: string): DiffLine[] {
  const [old, next] = [linesOf(before), linesOf(after)];
  const common = commonLengths(old, next);
  const lines: DiffLine[] = [];
  for (let i = 0, j = 0; i < old.length || j < next.length;) {
    const [left, right] = [old[i], next[j]];
    if (left !== undefined && left === right) {
      lines.push({ change: 'kept', text: left });
      i++;
      j++;
    } else if (left !== undefined && common(i + 1, j) >= common(i, j + 1)) {
      lines.push({ change: 'removed', text: left });
      i++;
    } else {
      lines.push({ change: 'added', text: right ?? '' });
      j++;
    }
  }
  return lines;
}

/** How many lines the two have in common, from any pair of places on. */
function commonLengths(old: string[], next: string[]): (i: number, j: number) => number {
  if (old.length * next.length > MOST_CELLS) return () => 0;
  const width = next.length + 2;
  const table = new Uint32Array((old.length + 1) * width);
  const at = (i: number, j: number) => table[i * width + j] ?? 0;
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = next.length - 1; j >= 0; j--)
      table[i * width + j] = old[i] === next[j] ? at(i + 1, j + 1) + 1 : Math.max(at(i + 1, j), at(i, j + 1));
  }
  return at;
}
