import { argvOf, isRecord, type Call } from '../../../text/describe.js';
import { shellLine } from '../../../text/shell-line.js';

export type CallPart =
  | { type: 'command'; line: string }
  | { type: 'diff'; heading: string; before: string; after: string }
  | { type: 'field'; name?: string; value: unknown };

/** Gives each field of the input to exactly one part. What is not recognised is shown as it is, never dropped. */
export function partsOf(call: Call): CallPart[] {
  const { input } = call;
  if (input === undefined) return [];
  if (!isRecord(input) || Object.keys(input).length === 0) return [{ type: 'field', value: input }];

  const argv = argvOf(call);
  const { command, file_path: path, content, edits } = input;
  const line = argv ? shellLine(argv) : command;
  if (typeof line === 'string') return [{ type: 'command', line }, ...fieldsOf(input, ['command'])];
  if (typeof path !== 'string') return fieldsOf(input);
  if (isEdit(input)) return editParts(input, path, ['file_path']);
  if (Array.isArray(edits) && edits.length > 0 && edits.every(isEdit)) {
    return [
      ...edits.flatMap((edit, index) => editParts(edit, `${path} · edit ${index + 1} of ${edits.length}`)),
      ...fieldsOf(input, ['file_path', 'edits']),
    ];
  }
  if (typeof content !== 'string') return fieldsOf(input);
  return [
    { type: 'diff', heading: `${path} · content`, before: '', after: content },
    ...fieldsOf(input, ['file_path', 'content']),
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
