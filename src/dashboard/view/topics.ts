import type { JournalEvent } from '../../index.js';

/** What a part of the page shows. It reads again when an update names one of its topics. */
export const topics = {
  kind: (kind: string) => kind,
  actor: (kind: string, id: string) => `${kind}/${id}`,
  column: (board: string, state: string) => `column:${state}/${board}`,
};

export function topicsOf({ kind, id, board, from, to }: JournalEvent): string[] {
  const columns = kind === 'task' && board ? [from, to].map((state) => topics.column(board, state)) : [];
  return [topics.kind(kind), topics.actor(kind, id), ...columns];
}
