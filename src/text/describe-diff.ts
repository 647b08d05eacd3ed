import type { TaskDiff } from '../index.js';
import { counted } from './counts.js';

export type Changes = TaskDiff['own'];

export const OMISSIONS = { binary: 'binary or over 8 MiB, not shown', large: 'too large, not shown' };

export const nameOfFile = ({ path, renamedFrom }: Changes['files'][number]): string =>
  renamedFrom === undefined ? path : `${renamedFrom} → ${path}`;

export const shortCommit = (commit: string): string => commit.slice(0, 12);

export function uncommittedHeading({ uncommitted: { length }, uncommittedCount }: TaskDiff): string {
  const cut = uncommittedCount > length ? ` (the first ${length} of ${uncommittedCount})` : '';
  return `Not committed, so no part of this${cut}`;
}

/** Nothing if the patch is whole. */
export function summaryNotice({ from, files, fileCount }: Changes, commit: string): string | undefined {
  const hidden = fileCount - files.filter(({ omitted }) => !omitted).length;
  if (hidden === 0) return undefined;
  return `This is a summary: it leaves out the changes to ${hidden} of ${counted(fileCount, 'file')}. "git diff ${shortCommit(from)} ${shortCommit(commit)}" has them all.`;
}
