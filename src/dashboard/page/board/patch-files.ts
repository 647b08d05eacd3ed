import { nameOfFile, type Changes } from '../../../text/describe-diff.js';
import type { DiffLine } from '../../../text/line-diff.js';

interface FileDiff {
  heading: string;
  lines: DiffLine[];
}

/** The patch has the files that are not omitted, in order. One that has become a link has two parts with one heading. */
export function filesOf({ files, patch }: Changes): FileDiff[] {
  const paths = files.filter(({ omitted }) => !omitted).map(nameOfFile);
  const shown: FileDiff[] = [];
  let [heading, isInHunk] = ['', false];
  for (const line of patch.split('\n').slice(0, -1)) {
    if (line.startsWith('diff --git ')) {
      if (line !== heading) shown.push({ heading: paths[shown.length] ?? line, lines: [] });
      [heading, isInHunk] = [line, false];
    } else if ((isInHunk ||= line.startsWith('@@'))) {
      const change = line.startsWith('+')
        ? 'added'
        : line.startsWith('-')
          ? 'removed'
          : line.startsWith(' ')
            ? 'kept'
            : 'meta';
      shown.at(-1)?.lines.push({ change, text: line.replace(/^[-+ ]/, '') });
    } else if (/^(old|new|deleted) /.test(line)) shown.at(-1)?.lines.push({ change: 'meta', text: line });
  }
  return shown.map((file) => ({ ...file, lines: withPlainEnds(file.lines) }));
}

/** CRLF is said once if every line has it. If only some do, that may be the change, so each stays to be spelt out. */
function withPlainEnds(lines: DiffLine[]): DiffLine[] {
  const hasEnd = ({ change }: DiffLine, index: number) => {
    const next = lines[index + 1];
    return change !== 'meta' && !(next?.change === 'meta' && next.text.startsWith('\\'));
  };
  const ended = lines.filter(hasEnd);
  if (ended.length === 0 || !ended.every(({ text }) => text.endsWith('\r'))) return lines;
  return [
    { change: 'meta', text: 'These lines end in CRLF.' },
    ...lines.map((line, index) => (hasEnd(line, index) ? { ...line, text: line.text.slice(0, -1) } : line)),
  ];
}
