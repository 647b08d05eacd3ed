// Reads a patch into its files. Every line ends up in a heading or under one. `parsePatch` of the diff package would
// drop the lines that it does not know, and refuses the miscounted hunks that models write and tools still apply.
import { linesOf, type DiffLine } from './line-diff.js';

export interface FileDiff {
  /** Absent for what belongs to no file. */
  path?: string;
  heading: string;
  lines: DiffLine[];
}

/** Nothing if it names no file, or if tools would differ on which file a line belongs to. */
export function filesOfPatch(patch: string): FileDiff[] | undefined {
  const lines = linesOf(patch.replace(/\n$/, ''));
  return lines[0] === '*** Begin Patch' ? filesOfEnvelope(lines) : filesOfUnified(lines);
}

/** For a patch whose file is named beside it. Nothing if it has any line but those of hunks. */
export function hunksOf(patch: string): DiffLine[] | undefined {
  const lines = linesOf(patch.replace(/\n$/, ''));
  const isHunks = lines.length > 0 && lines.every((line) => /^(?!\+\+\+ )(?:[-+ \\]|@@|$)/.test(line));
  return isHunks ? lines.map(hunkLine) : undefined;
}

const meta = (text: string): DiffLine => ({ change: 'meta', text });

function hunkLine(line: string): DiffLine {
  const change = ({ '+': 'added', '-': 'removed', ' ': 'kept' } as const)[line[0] ?? ' '];
  return change ? { change, text: line.slice(1) } : meta(line);
}

const ENVELOPE_HEADER = /^\*\*\* (Add|Update|Delete) File: (.+)$/;
const REMARKS: Record<string, string> = { Add: ' · new file', Update: '', Delete: ' · deleted' };

/** The format of Codex, which opencode takes too. */
function filesOfEnvelope(lines: string[]): FileDiff[] | undefined {
  const files: FileDiff[] = [];
  for (const line of lines.slice(1, lines.at(-1) === '*** End Patch' ? -1 : undefined)) {
    const [, verb, path] = ENVELOPE_HEADER.exec(line) ?? [];
    const file = files.at(-1);
    if (verb) files.push({ path, heading: `${path}${REMARKS[verb]}`, lines: [] });
    // An indented header may be taken for one, or for a line of the file.
    else if (!file || /^\s*\*\*\* \w+ File:/.test(line)) return undefined;
    else if (line.startsWith('*** Move to: ') && file.lines.length === 0)
      file.heading += ` → ${line.slice('*** Move to: '.length)}`;
    else file.lines.push(hunkLine(line));
  }
  return files.length > 0 ? files : undefined;
}

/** Outside a hunk, `patch` takes each of these for the start of a change: indented, quoted, or in an older format. */
const OTHER_START = /^[\sX]*(?:- )*(?:--- |\+\+\+ |\*\*\* |Index:|diff --git |\d[\d,]*[acd][\d,]*\s*$)/;

const NONE_LEFT = { before: 0, after: 0 };

function filesOfUnified(lines: string[]): FileDiff[] | undefined {
  const files: FileDiff[] = [];
  /** The lines since the last hunk, or since the line with which git or svn opens a file. */
  let preamble: string[] | undefined = [];
  /** How many lines the hunk has yet to give of each side, by its own count. */
  let left = NONE_LEFT;
  for (let at = 0; at < lines.length; at++) {
    const [line = '', next = '', third = ''] = lines.slice(at, at + 3);
    if (line.startsWith('--- ') && next.startsWith('+++ ') && third.startsWith('@@')) {
      // These may as well be the hunk's last lines, which remove "-- a" and add "++ b".
      if (left.before === 1 && left.after === 1) return undefined;
      files.push(fileOf(line.slice(4), next.slice(4), preamble ?? []));
      preamble = undefined;
      left = NONE_LEFT;
      at++;
    } else if (/^(?:diff |Index: )/.test(line)) {
      if (preamble?.length) files.push(fileWithoutHunks(preamble));
      preamble = [line];
      left = NONE_LEFT;
    } else if (!isInHunk(line, left) && OTHER_START.test(line)) return undefined;
    else if (preamble) preamble.push(line);
    else {
      const read = hunkLine(line);
      files.at(-1)?.lines.push(read);
      left = leftAfter(read, left);
    }
  }
  if (files.length === 0 && !preamble?.[0]?.startsWith('diff --git ')) return undefined;
  return preamble ? [...files, fileWithoutHunks(preamble)] : files;
}

function isInHunk(line: string, left: typeof NONE_LEFT): boolean {
  const read = hunkLine(line);
  const { before, after } = leftAfter(read, left);
  return read.change !== 'meta' && before >= 0 && after >= 0;
}

function leftAfter({ change, text }: DiffLine, left: typeof NONE_LEFT) {
  if (change !== 'meta')
    return {
      before: left.before - Number(change !== 'added'),
      after: left.after - Number(change !== 'removed'),
    };
  const [header, before = 1, after = 1] = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/.exec(text) ?? [];
  return header ? { before: Number(before), after: Number(after) } : left;
}

const NO_FILE = '/dev/null';

function fileOf(before: string, after: string, preamble: string[]): FileDiff {
  const [[from = '', ...fromRest], [to = '', ...toRest]] = [before.split('\t'), after.split('\t')];
  const hasPrefixes = (from === NO_FILE || from.startsWith('a/')) && (to === NO_FILE || to.startsWith('b/'));
  const [old, next] = [from, to].map((name) =>
    name === NO_FILE ? undefined : name.slice(hasPrefixes ? 2 : 0),
  );
  const repeatsName = (line: string) =>
    line === `diff --git a/${old ?? next} b/${next ?? old}` || line === `Index: ${next}` || /^=+$/.test(line);
  // After a tab come the files' times.
  const hasMore = [...fromRest, ...toRest].some(Boolean);
  const notes = [
    ...preamble.filter((line) => !repeatsName(line)),
    ...(hasMore ? [`--- ${before}`, `+++ ${after}`] : []),
  ];
  return { path: next ?? old, heading: headingOf(old, next), lines: notes.map(meta) };
}

function headingOf(old: string | undefined, next: string | undefined): string {
  if (old === undefined) return `${next ?? NO_FILE} · new file`;
  if (next === undefined) return `${old} · deleted`;
  return old === next ? old : `${old} → ${next}`;
}

/** A rename, a change of mode, a binary file, or the message that comes before the files. */
function fileWithoutHunks(lines: string[]): FileDiff {
  const [, old, next] = /^diff --git a\/(\S+) b\/(\S+)$/.exec(lines[0] ?? '') ?? [];
  return old
    ? { path: next, heading: headingOf(old, next), lines: lines.slice(1).map(meta) }
    : { heading: 'Also in the patch', lines: lines.map(meta) };
}
