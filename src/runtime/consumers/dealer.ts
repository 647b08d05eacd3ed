import type { Engine } from '../engine/engine.js';
import type { JournalRow } from '../engine/store.js';
import type { Transaction } from '../engine/transaction.js';
import { backlogId, backlogKind, consumerKind, isBookkeeping, subjectOf } from './consumer-kinds.js';

/** The more that a commit deals out, the more events share each step of a backlog. */
const ENTRIES_AT_ONCE = 2000;

export interface Subscriber {
  name: string;
  isWanted: (entry: JournalRow) => boolean;
}

/** Stores the consumer, unless it is there. By default it begins at the journal's end. */
export async function register(tx: Transaction, name: string, after = tx.journalHead): Promise<void> {
  if (await tx.get(consumerKind, name)) return;
  await tx.create(consumerKind, { id: name, input: { cursor: after } }, { type: 'start' });
}

/**
 * Deals the entries after the cursor out to their sessions' backlogs, and moves the cursor in the same commit.
 * It reads without the lock. Gives whether more may follow.
 */
export async function deal(engine: Engine, { name, isWanted }: Subscriber): Promise<boolean> {
  const consumer = await engine.stored.get(consumerKind, name);
  if (!consumer) return engine.execute((tx) => register(tx, name)).then(() => true);
  const after = consumer.snapshot.context.cursor;
  const entries = await engine.readJournal(after, ENTRIES_AT_ONCE);
  const isFull = entries.length === ENTRIES_AT_ONCE;
  const through = entries.at(-1)?.seq;
  // Moving the cursor is an entry too, so passing only such entries would never end.
  if (through === undefined || (!isFull && entries.every(isBookkeeping))) return false;

  const bySubject = new Map<string, number[]>();
  for (const entry of entries.filter(isWanted)) {
    const seqs = bySubject.get(subjectOf(entry)) ?? [];
    bySubject.set(subjectOf(entry), seqs);
    seqs.push(entry.seq);
  }
  const hasWon = await engine.execute(async (tx) => {
    const latest = await tx.get(consumerKind, name);
    if (!latest || !(await tx.send(latest, { type: 'advance', after, through })).receipt) return false;
    const read = async ([subject, seqs]: [string, number[]]) => {
      const id = backlogId(name, subject);
      return { id, subject, seqs, backlog: await tx.get(backlogKind, id) };
    };
    // In parallel, so that a server gets the reads in one batch.
    for (const { id, subject, seqs, backlog } of await Promise.all([...bySubject].map(read))) {
      const add = { type: 'add', seqs } as const;
      await (backlog
        ? tx.send(backlog, add)
        : tx.create(backlogKind, { id, input: { consumer: name, subject } }, add));
    }
    return true;
  });
  return isFull || !hasWon;
}
