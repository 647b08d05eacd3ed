import { diffArrays } from 'diff';

export interface DiffLine {
  /** A `meta` line is one of a patch and of no file, such as the start of a hunk or a change of mode. */
  change: 'kept' | 'removed' | 'added' | 'meta';
  text: string;
}

/** Between texts of a thousand lines each, the search for the least change is short whatever they hold. */
const MOST_LINE_PAIRS = 1_000_000;
/** Between larger texts it stops here. All after the first change is then shown as removed and added, which is still true. */
const MOST_CHANGED_LINES = 200;

export const linesOf = (text: string): string[] => (text === '' ? [] : text.split('\n'));

/** Every line of both texts, in order: no context is folded away. */
export function lineDiff(before: string, after: string): DiffLine[] {
  const [old, next] = [linesOf(before), linesOf(after)];
  const maxEditLength = old.length * next.length > MOST_LINE_PAIRS ? MOST_CHANGED_LINES : Infinity;
  const firstChange = old.findIndex((line, index) => line !== next[index]);
  const kept = firstChange === -1 ? old.length : firstChange;
  const runs = diffArrays(old, next, { maxEditLength }) ?? [
    { value: old.slice(0, kept), added: false, removed: false },
    { value: old.slice(kept), added: false, removed: true },
    { value: next.slice(kept), added: true, removed: false },
  ];
  return runs.flatMap(({ value, added, removed }) =>
    value.map((text): DiffLine => ({ change: added ? 'added' : removed ? 'removed' : 'kept', text })),
  );
}
