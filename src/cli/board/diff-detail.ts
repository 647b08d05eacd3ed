import type { TaskDiff } from '../../index.js';
import {
  nameOfFile,
  OMISSIONS,
  shortCommit,
  summaryNotice,
  uncommittedHeading,
  type Changes,
} from '../../text/describe-diff.js';
import { wrap } from '../output/columns.js';
import type { Line, Tone } from '../output/print.js';
import { indented, section } from './task-detail.js';

const TONES: Record<string, Tone> = { '+': 'green', '-': 'red', '@': 'cyan', d: 'bold' };

export function diffDetail(diff: TaskDiff, width: number): Line[] {
  const { commit, own, sinceReview, uncommitted } = diff;
  return [
    ...section(
      'Changes since your last review',
      sinceReview ? changeLines(sinceReview, commit, width) : [],
      width,
    ),
    ...section(`Its own changes, at commit ${shortCommit(commit)}`, changeLines(own, commit, width), width),
    ...section(
      uncommittedHeading(diff),
      uncommitted.flatMap((path) => indented([path], width)),
      width,
    ),
  ];
}

function changeLines(changes: Changes, commit: string, width: number): Line[] {
  const { files, fileCount, patch } = changes;
  if (fileCount === 0) return indented(['It changed nothing.'], width);
  const summary = summaryNotice(changes, commit);
  const list = files.map(({ added, removed, omitted, ...names }): Line => [
    nameOfFile(names),
    { text: added === undefined ? '' : `  +${added} -${removed}`, tone: 'dim' },
    { text: omitted ? `  ${OMISSIONS[omitted]}` : '', tone: 'yellow' },
  ]);
  const patchLines = patch ? ['', ...patch.replace(/\n$/, '').split('\n')] : [];
  return [
    ...list.flatMap((line) => indented(line, width)),
    ...(summary ? indented([{ text: summary, tone: 'yellow' }], width) : []),
    ...patchLines.flatMap((text) =>
      wrap([{ text: text.replaceAll('\t', '    '), tone: TONES[text.charAt(0)] }], width, 1),
    ),
  ];
}
