// What an optimistic commit means, in plain code. The simulation's store runs on it, and PostgreSQL's is held to it.

/** `news` has each entry since the transaction's head, with its actor's row as it is now. */
export const hasConflict = ({ reads, at }, news) =>
  news.some(
    ({ entry, row }) =>
      reads === 'all' || (row?.dueAt ?? Infinity) <= at || reads.some((read) => covers(read, entry, row)),
  );

function covers({ kind, by, value }, entry, row) {
  if (kind !== entry.kind) return false;
  if (by === 'state') return [entry.from, entry.to].includes(value);
  return (by === 'kind' || by === 'id' ? entry[by] : row?.[by]) === value;
}

/** The changes as they are stored, when others have committed `shift` entries since `head`. */
export function shifted({ actors, payloads, journal }, head, shift) {
  const moved = (seq) => (seq > head ? seq + shift : seq);
  return {
    actors: actors.map((row) => ({
      ...row,
      createdSeq: moved(row.createdSeq),
      changedSeq: moved(row.changedSeq),
    })),
    payloads,
    journal: journal.map((entry) => ({ ...entry, seq: moved(entry.seq) })),
  };
}
