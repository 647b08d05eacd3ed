import type { JournalEvent } from '../../index.js';

/** What a part of the page shows. It reads again when an update names one of its topics. */
export const topics = {
  kind: (kind: string) => kind,
  actor: (kind: string, id: string) => `${kind}/${id}`,
  /** The journal has no entry for it. */
  away: ':away',
  usage: (board: string) => `usage:${board}`,
  column: (board: string, state: string) => `column:${state}/${board}`,
};

export function topicsOf({ kind, id, event, board, from, to }: JournalEvent): string[] {
  const columns = kind === 'task' && board ? [from, to].map((state) => topics.column(board, state)) : [];
  const usage = kind === 'task' && board && event === 'record' ? [topics.usage(board)] : [];
  return [topics.kind(kind), topics.actor(kind, id), ...columns, ...usage];
}
