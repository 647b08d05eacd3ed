import { formatDuration } from '../../base/format-time.js';
import {
  backlogKind,
  consumerKind,
  isBookkeeping,
  UNFINISHED_BACKLOGS,
  type StoredBacklog,
} from '../consumers/consumer-kinds.js';
import { ActorReader } from '../engine/actor-reader.js';
import { journalPages } from '../engine/pages.js';
import type { ActorRow, JournalRow, StoreReader } from '../engine/store.js';
import type { Finding } from '../engine/store-upkeep.js';
import type { Transaction } from '../engine/transaction.js';
import { promptKind } from '../prompts/prompt-kind.js';
import { quietContext, type CheckContext } from './actor-checks.js';

// What prune, doctor and discard need to know of consumers.

/** Several times as long as a running consumer leaves an entry unread. */
const UNREAD_FOR_MS = 60_000;

/** By state, so that the read uses an index. */
const EVERY_CONSUMER = { states: ['reading'] };

const waitingBacklogs = (reader: ActorReader, group: string): Promise<StoredBacklog[]> =>
  reader.find(backlogKind, { group, states: UNFINISHED_BACKLOGS });

async function firstUnread(store: StoreReader, cursor: number): Promise<JournalRow | undefined> {
  for await (const page of journalPages(store, cursor, await store.journalHead())) {
    const entry = page.find((one) => !isBookkeeping(one));
    if (entry) return entry;
  }
  return undefined;
}

/** For each consumer that is behind, the `seq` of the first entry that it may still need. */
export async function firstUnhandled(store: StoreReader): Promise<Map<string, number>> {
  const reader = new ActorReader(store, quietContext());
  const seqs = new Map<string, number>();
  // The cursor first: what is dealt out meanwhile is then seen twice, and not missed.
  for (const { id, snapshot } of await reader.find(consumerKind, EVERY_CONSUMER)) {
    const unread = (await firstUnread(store, snapshot.context.cursor))?.seq ?? Infinity;
    const first = (await waitingBacklogs(reader, id)).reduce(
      (least, backlog) => Math.min(least, backlog.snapshot.context.spans[0]?.[0] ?? Infinity),
      unread,
    );
    if (first < Infinity) seqs.set(id, first);
  }
  return seqs;
}

export async function* checkConsumers({ store, now, commandFor }: CheckContext): AsyncGenerator<Finding> {
  for (const { id, snapshot } of await new ActorReader(store, quietContext()).find(
    consumerKind,
    EVERY_CONSUMER,
  )) {
    const unread = await firstUnread(store, snapshot.context.cursor);
    if (!unread || unread.at > now - UNREAD_FOR_MS) continue;
    yield {
      severity: 'warning',
      message: `The consumer "${id}" is ${formatDuration(now - unread.at)} behind the journal, and prune keeps all since then.`,
      mend: `Start a program that passes that name to hr.consume(). If it is no longer wanted: ${commandFor(['discard', consumerKind.machine.id, id])}`,
    };
  }
}

/** Withdraws the questions of a consumer that is being discarded, and gives the backlogs that go with it. */
export async function abandonBacklogs(tx: Transaction, name: string): Promise<ActorRow[]> {
  const backlogs = await waitingBacklogs(tx, name);
  for (const { snapshot } of backlogs) {
    const { question } = snapshot.context;
    const prompt = question === undefined ? undefined : await tx.get(promptKind, question);
    if (prompt)
      await tx.send(await tx.setWatchers(prompt, []), {
        type: 'cancel',
        reason: 'Its consumer was discarded.',
      });
  }
  return backlogs.map(({ row }) => row);
}
