import { Overlay } from '../engine/overlay.js';
import type { ActorRow, StoreReader } from '../engine/store.js';
import type { Amendment } from '../engine/store-upkeep.js';
import { Transaction, type TransactionContext } from '../engine/transaction.js';
import { promptKind } from '../prompts/prompt-kind.js';
import { lastingPayloads } from '../prompts/prompt-payloads.js';

/** The plan that drops the payloads of finished prompts. Each stays, so that its key still finds it and its call cannot run again. */
export async function emptying(
  rows: readonly ActorRow[],
  locked: StoreReader,
  context: TransactionContext,
  now: number,
): Promise<Amendment> {
  const overlay = new Overlay(locked, await locked.journalHead());
  const tx = new Transaction(overlay, context, Math.floor(now));
  const lastChanges = await Promise.all(rows.map(({ changedSeq }) => locked.readJournal(changedSeq - 1, 1)));
  for (const [index, row] of rows.entries()) {
    const empty = async () => {
      const prompt = context.codec.decode(promptKind, row);
      const lastChangeAt = lastChanges[index]?.[0]?.at ?? now;
      await tx.send(prompt, { type: 'prune', lastChangeAt }, await lastingPayloads(tx, prompt));
    };
    await empty().catch((error: unknown) => tx.skipIfDamaged(error));
  }
  const { changes } = overlay;
  return { emptiedActors: changes.actors, changes };
}
