import { argvOf, isRecord, type Call } from './describe.js';
import { filesOfPatch, hunksOf, type FileDiff } from './patch.js';
import { shellLines } from './shell-line.js';

export type CallPart =
  | { type: 'command'; line: string }
  | { type: 'diff'; path: string; heading: string; before: string; after: string }
  | ({ type: 'patch' } & FileDiff)
  | { type: 'field'; name?: string; value: unknown };

type Fields = Record<string, unknown>;

/** Parts, and the names of the fields that they show in full. */
interface Reading {
  parts: CallPart[];
  shown: string[];
}

// The names that Claude Code, Codex, Gemini CLI, opencode, the agent SDKs and MCP's file server give these.
const PATHS = ['file_path', 'filePath', 'filepath', 'path'];
const REPLACEMENTS = [
  ['old_string', 'new_string'],
  ['oldString', 'newString'],
  ['old_str', 'new_str'],
  ['oldText', 'newText'],
] as const;
const PATCHES = ['patch', 'patchText', 'diff', 'input'];
const CONTENTS = ['content', 'file_text'];

/** Gives each field of the input to exactly one part. What is not recognised is shown as it is, never dropped. */
export function partsOf(call: Call): CallPart[] {
  const { input } = call;
  if (input === undefined) return [];
  if (!isRecord(input) || Object.keys(input).length === 0)
    return patchParts(input) ?? [{ type: 'field', value: input }];

  const argv = argvOf(call);
  const line = argv ? shellLines(argv) : input.command;
  if (typeof line === 'string')
    return withRest(input, [{ parts: [{ type: 'command', line }], shown: ['command'] }]);
  const file = fileOf(input);
  const changes = [...replacementsIn(input, file), ...editsIn(input, file), ...patchesIn(input, file)];
  return withRest(input, changes.length > 0 ? changes : contentIn(input, file));
}

function withRest(fields: Fields, readings: Reading[]): CallPart[] {
  const shown = new Set(readings.flatMap((reading) => reading.shown));
  const rest = Object.entries(fields).filter(([name]) => !shown.has(name));
  return [
    ...readings.flatMap(({ parts }) => parts),
    ...rest.map(([name, value]): CallPart => ({ type: 'field', name, value })),
  ];
}

interface NamedFile {
  path: string;
  /** The fields that name it. */
  shown: string[];
}

/** Nothing if two fields name different files, since only the tool knows which it takes. */
function fileOf(fields: Fields): NamedFile | undefined {
  const shown = PATHS.filter((name) => name in fields);
  const [path, ...others] = shown.map((name) => fields[name]);
  return typeof path === 'string' && others.every((other) => other === path) ? { path, shown } : undefined;
}

function replacementsIn(fields: Fields, file: NamedFile | undefined, remark = ''): Reading[] {
  return REPLACEMENTS.flatMap((names): Reading[] => {
    const [before, after] = names.map((name) => fields[name]);
    if (!file || typeof before !== 'string' || typeof after !== 'string') return [];
    return [
      {
        parts: [{ type: 'diff', path: file.path, heading: file.path + remark, before, after }],
        shown: [...file.shown, ...names],
      },
    ];
  });
}

/** An edit that names a file is of that file, and any other is of the file that the input names. */
function editsIn({ edits }: Fields, outer: NamedFile | undefined): Reading[] {
  if (!Array.isArray(edits) || !edits.every(isRecord)) return [];
  const readings: Reading[] = [];
  for (const [index, edit] of edits.entries()) {
    const namesFile = PATHS.some((name) => name in edit);
    const remark = edits.length > 1 ? ` · edit ${index + 1} of ${edits.length}` : '';
    const diffs = replacementsIn(edit, namesFile ? fileOf(edit) : outer, remark);
    if (diffs.length === 0) return [];
    readings.push({
      parts: withRest(edit, diffs),
      shown: ['edits', ...(namesFile ? [] : (outer?.shown ?? []))],
    });
  }
  return readings;
}

function patchesIn(fields: Fields, file: NamedFile | undefined): Reading[] {
  return PATCHES.flatMap((name): Reading[] => {
    const patch = fields[name];
    const parts = patchParts(patch);
    if (parts) return [{ parts, shown: [name] }];
    const lines = typeof patch === 'string' && name !== 'input' ? hunksOf(patch) : undefined;
    return file && lines
      ? [
          {
            parts: [{ type: 'patch', path: file.path, heading: file.path, lines }],
            shown: [...file.shown, name],
          },
        ]
      : [];
  });
}

function patchParts(patch: unknown): CallPart[] | undefined {
  const files = typeof patch === 'string' ? filesOfPatch(patch) : undefined;
  return files?.map((file) => ({ type: 'patch', ...file }));
}

function contentIn(fields: Fields, file: NamedFile | undefined): Reading[] {
  return CONTENTS.flatMap((name): Reading[] => {
    const after = fields[name];
    if (!file || typeof after !== 'string') return [];
    return [
      {
        parts: [{ type: 'diff', path: file.path, heading: `${file.path} · ${name}`, before: '', after }],
        shown: [...file.shown, name],
      },
    ];
  });
}

/** Past this, a row for each would be harder to read than the JSON. */
const MOST_ROWS = 200;

/**
 * A field as rows to show. One that holds text of several lines is taken apart, as in `files[0].content`, so that the
 * text keeps its lines. A name is quoted unless it is plain, or it could pose as another field.
 */
export function rowsOfField({
  name = 'input',
  value,
}: {
  name?: string;
  value: unknown;
}): { label: string; value: unknown }[] {
  const rows = rowsOf(plainName(name), value);
  return rows.length > MOST_ROWS ? [{ label: plainName(name), value }] : rows;
}

const plainName = (name: string) => (/^[\w-]+$/.test(name) ? name : JSON.stringify(name));

function rowsOf(label: string, value: unknown): { label: string; value: unknown }[] {
  if (typeof value !== 'object' || value === null || !holdsLines(value)) return [{ label, value }];
  return Object.entries(value).flatMap(([key, inner]) =>
    rowsOf(Array.isArray(value) ? `${label}[${key}]` : `${label}.${plainName(key)}`, inner),
  );
}

function holdsLines(value: unknown): boolean {
  if (typeof value === 'string') return value.includes('\n');
  return typeof value === 'object' && value !== null && Object.values(value).some(holdsLines);
}
