import * as z from 'zod';
import { actorPages } from '../../engine/pages.js';
import type { ActorRow, Changes, JournalRow } from '../../engine/store.js';
import { BYTES_PER_PAGE, type StoreDraft } from '../../engine/store-upkeep.js';

/** A row with its JSON parsed. Its place in the journal and its due time are worked out from the rest. */
export interface PlainActor extends Omit<
  ActorRow,
  'createdSeq' | 'changedSeq' | 'dueAt' | 'snapshot' | 'timers'
> {
  snapshot: { value: unknown; context: Record<string, unknown> };
  /** Soonest first. */
  timers: { id: string; dueAt: number; event: { type: string } }[];
  /** By name. Those that are left out stay as they are. */
  payloads: Record<string, string>;
}

/** What the actors of one kind become. It is pure, and uses no chart, since charts go on changing. */
export interface Rewrite {
  /** The version of the chart whose rows it takes. Any other row is damaged, and stays so. */
  from: number;
  /** The names of the payloads that `apply` needs. */
  reads?(actor: PlainActor): string[];
  /** Which of the actor's journal entries `apply` needs. All of them take a scan of the journal for its lifetime. */
  recalls?(actor: PlainActor): 'last' | 'all' | undefined;
  /** Gives the actor as it is to be, and then any new ones. If it throws, the row stays as a damaged one. */
  apply(actor: PlainActor, entries: JournalRow[]): [same: PlainActor, ...added: PlainActor[]];
}

const ROWS_PER_WRITE = 500;

const storedSnapshot = z.looseObject({ value: z.unknown(), context: z.looseObject({}) });
const storedTimers = z.array(
  z.looseObject({ id: z.string(), dueAt: z.number(), event: z.looseObject({ type: z.string() }) }),
);

/** Applies the rewrites a page at a time. Gives the journal's head, since each new actor has an entry there. */
export async function rewriteActors(
  draft: StoreDraft,
  rewrites: Record<string, Rewrite>,
  { head, now }: { head: number; now: number },
): Promise<number> {
  const batch = new Batch(draft);
  let seq = head;
  for (const [kind, rewrite] of Object.entries(rewrites)) {
    for await (const page of actorPages(draft, { kind })) {
      for (const row of page) {
        if (row.version !== rewrite.from || row.createdSeq > head) continue;
        const [same, ...added] = await rewritten(draft, row, rewrite);
        if (same) await batch.put(same, row);
        for (const actor of added) await batch.add(actor, ++seq, now);
      }
    }
  }
  await batch.flush();
  return seq;
}

async function rewritten(draft: StoreDraft, row: ActorRow, rewrite: Rewrite): Promise<PlainActor[]> {
  const actor = unlessDamaged(() => plainActor(row));
  if (!actor) return [];
  for (const name of unlessDamaged(() => rewrite.reads?.(actor)) ?? []) {
    const text = await draft.getPayload(row.kind, row.id, name);
    if (text !== undefined) actor.payloads[name] = text;
  }
  const recalled = unlessDamaged(() => rewrite.recalls?.(actor));
  const first = recalled === 'all' ? row.createdSeq : row.changedSeq;
  const entries = recalled ? await draft.readHistory(row, { after: first - 1, through: row.changedSeq }) : [];
  return unlessDamaged(() => rewrite.apply(actor, entries)) ?? [];
}

function plainActor(row: ActorRow): PlainActor {
  const { kind, id, version, state, session, key, group, rank, lane } = row;
  const snapshot = storedSnapshot.parse(JSON.parse(row.snapshot));
  const timers = storedTimers.parse(JSON.parse(row.timers));
  return { kind, id, version, state, session, key, group, rank, lane, snapshot, timers, payloads: {} };
}

/** One damaged actor must not keep its whole store from opening. It is reported by name when it is next read. */
function unlessDamaged<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** Gathers rows, and writes them whenever they come to a page. */
class Batch {
  readonly #draft: StoreDraft;
  #changes: Changes = { actors: [], payloads: [], journal: [] };
  #size = 0;

  constructor(draft: StoreDraft) {
    this.#draft = draft;
  }

  async put(
    { payloads, ...actor }: PlainActor,
    { createdSeq, changedSeq }: Pick<ActorRow, 'createdSeq' | 'changedSeq'>,
  ): Promise<void> {
    const [snapshot, timers] = [JSON.stringify(actor.snapshot), JSON.stringify(actor.timers)];
    const dueAt = actor.timers[0]?.dueAt ?? null;
    this.#changes.actors.push({ ...actor, snapshot, timers, dueAt, createdSeq, changedSeq });
    this.#size += snapshot.length;
    for (const [name, text] of Object.entries(payloads)) {
      this.#changes.payloads.push({ kind: actor.kind, id: actor.id, name, text });
      this.#size += text.length;
    }
    if (this.#changes.actors.length >= ROWS_PER_WRITE || this.#size > BYTES_PER_PAGE) await this.flush();
  }

  async add(actor: PlainActor, seq: number, at: number): Promise<void> {
    const { kind, id, session, state } = actor;
    const change = { event: 'migrated', from: state, to: state, by: null, detail: '{}' };
    this.#changes.journal.push({ seq, at, kind, id, session, ...change });
    await this.put(actor, { createdSeq: seq, changedSeq: seq });
  }

  async flush(): Promise<void> {
    if (this.#changes.actors.length > 0) await this.#draft.write(this.#changes);
    this.#changes = { actors: [], payloads: [], journal: [] };
    this.#size = 0;
  }
}
