import { diffArrays } from 'diff';

export interface DiffLine {
  change: 'kept' | 'removed' | 'added';
  text: string;
}

/** Between texts of a thousand lines each, the search for the least change is short whatever they hold. */
const MOST_LINE_PAIRS = 1_000_000;
/** Between larger texts it stops here. The edit is then shown as all removed and all added, which is still true. */
const MOST_CHANGED_LINES = 200;

const linesOf = (text: string): string[] => (text === '' ? [] : text.split('\n'));

/** Every line of both texts, in order: no context is folded away. */
export function lineDiff(before: string, after: string): DiffLine[] {
  const [old, next] = [linesOf(before), linesOf(after)];
  const maxEditLength = old.length * next.length > MOST_LINE_PAIRS ? MOST_CHANGED_LINES : Infinity;
  const runs = diffArrays(old, next, { maxEditLength }) ?? [
    { value: old, added: false, removed: true },
    { value: next, added: true, removed: false },
  ];
  return runs.flatMap(({ value, added, removed }) =>
    value.map((text): DiffLine => ({ change: added ? 'added' : removed ? 'removed' : 'kept', text })),
  );
}
