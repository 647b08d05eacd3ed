import type { TaskDiff } from '../../index.js';
import { wrap } from '../output/columns.js';
import type { Line, Tone } from '../output/print.js';
import { indented, section } from './task-detail.js';
import { plural } from './wording.js';

type Changes = TaskDiff['own'];

const TONES: Record<string, Tone> = { '+': 'green', '-': 'red', '@': 'cyan', d: 'bold' };
const OMISSIONS = { binary: 'binary or over 8 MiB, not shown', large: 'too large, not shown' };

const short = (commit: string) => commit.slice(0, 12);

export function diffDetail({ commit, own, sinceReview, uncommitted }: TaskDiff, width: number): Line[] {
  return [
    ...section(
      'Changes since your last review',
      sinceReview ? changeLines(sinceReview, commit, width) : [],
      width,
    ),
    ...section(`Its own changes, at commit ${short(commit)}`, changeLines(own, commit, width), width),
    ...section(
      'Not committed, so no part of this',
      uncommitted.flatMap((path) => indented([path], width)),
      width,
    ),
  ];
}

function changeLines({ from, files, fileCount, patch }: Changes, commit: string, width: number): Line[] {
  if (fileCount === 0) return indented(['It changed nothing.'], width);
  const hidden = fileCount - files.filter(({ omitted }) => !omitted).length;
  const summary = `This is a summary: it leaves out the changes to ${hidden} of ${plural(fileCount, 'file')}. "git diff ${short(from)} ${short(commit)}" has them all.`;
  const list = files.map(({ path, added, removed, omitted }): Line => [
    path,
    { text: added === undefined ? '' : `  +${added} -${removed}`, tone: 'dim' },
    { text: omitted ? `  ${OMISSIONS[omitted]}` : '', tone: 'yellow' },
  ]);
  const patchLines = patch ? ['', ...patch.replace(/\n$/, '').split('\n')] : [];
  return [
    ...list.flatMap((line) => indented(line, width)),
    ...(hidden > 0 ? indented([{ text: summary, tone: 'yellow' }], width) : []),
    ...patchLines.flatMap((text) =>
      wrap([{ text: text.replaceAll('\t', '    '), tone: TONES[text.charAt(0)] }], width, 1),
    ),
  ];
}
