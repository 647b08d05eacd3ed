import { diffArrays } from 'diff';
import { argvOf, isRecord, type Call } from './describe.js';
import { shellLine } from './shell-line.js';

export type CallPart =
  | { type: 'command'; line: string }
  | { type: 'diff'; heading: string; before: string; after: string }
  | { type: 'patch'; heading: string; lines: DiffLine[] }
  | { type: 'field'; name?: string; value: unknown };

/** Gives each field of the input to exactly one part. What is not recognised is shown as it is, never dropped. */
export function partsOf(call: Call): CallPart[] {
  const { input } = call;
  if (input === undefined) return [];
  if (!isRecord(input) || Object.keys(input).length === 0) return [{ type: 'field', value: input }];

  const argv = argvOf(call);
  const { command, content, edits } = input;
  const pathField = 'file_path' in input ? 'file_path' : 'filePath';
  const path = input[pathField];
  const line = argv ? shellLine(argv) : command;
  if (typeof line === 'string') return [{ type: 'command', line }, ...fieldsOf(input, ['command'])];
  const patchField = 'patch' in input ? 'patch' : 'patchText';
  const patch = input[patchField];
  if (typeof patch === 'string' && patch.startsWith('*** Begin Patch'))
    return [
      { type: 'patch', heading: patchField, lines: linesOf(patch).map(patchLine) },
      ...fieldsOf(input, [patchField]),
    ];
  if (typeof path !== 'string') return fieldsOf(input);
  if (isEdit(input)) return editParts(input, path, [pathField]);
  const { oldString: before, newString: after } = input;
  if (typeof before === 'string' && typeof after === 'string')
    return [
      { type: 'diff', heading: path, before, after },
      ...fieldsOf(input, [pathField, 'oldString', 'newString']),
    ];
  if (Array.isArray(edits) && edits.length > 0 && edits.every(isEdit)) {
    return [
      ...edits.flatMap((edit, index) => editParts(edit, `${path} · edit ${index + 1} of ${edits.length}`)),
      ...fieldsOf(input, [pathField, 'edits']),
    ];
  }
  if (typeof content !== 'string') return fieldsOf(input);
  return [
    { type: 'diff', heading: `${path} · content`, before: '', after: content },
    ...fieldsOf(input, [pathField, 'content']),
  ];
}

type Edit = Record<string, unknown> & { old_string: string; new_string: string };

function isEdit(value: unknown): value is Edit {
  return isRecord(value) && typeof value.old_string === 'string' && typeof value.new_string === 'string';
}

function editParts(edit: Edit, heading: string, shown: string[] = []): CallPart[] {
  return [
    { type: 'diff', heading, before: edit.old_string, after: edit.new_string },
    ...fieldsOf(edit, [...shown, 'old_string', 'new_string']),
  ];
}

function fieldsOf(record: Record<string, unknown>, shown: string[] = []): CallPart[] {
  return Object.entries(record)
    .filter(([name]) => !shown.includes(name))
    .map(([name, value]) => ({ type: 'field', name, value }));
}

export interface DiffLine {
  change: 'kept' | 'removed' | 'added';
  text: string;
}

/** Codex and opencode send a patch, which is a diff already. */
function patchLine(line: string): DiffLine {
  const change = line.startsWith('+') ? 'added' : line.startsWith('-') ? 'removed' : 'kept';
  return { change, text: line.replace(/^[-+ ]/, '') };
}

/** Between texts of a thousand lines each, the search for the least change is short whatever they hold. */
const MOST_LINE_PAIRS = 1_000_000;
/** Between larger texts it stops here. All after the first change is then shown as removed and added, which is still true. */
const MOST_CHANGED_LINES = 200;

const linesOf = (text: string): string[] => (text === '' ? [] : text.split('\n'));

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
