import type { StoreDraft } from '../../engine/store-upkeep.js';
import { toFormat2 } from './format-2.js';
import { rewriteActors } from './rewrite.js';

/** The rewrites that lead from format 1 to 2, from 2 to 3, and so on. */
const STEPS = [toFormat2];

/** Brings the rows of an older store or export up to date, in tables that already are. Gives the journal's head. */
export async function migrateRows(
  draft: StoreDraft,
  { format, head, now }: { format: number; head: number; now: number },
): Promise<number> {
  let newHead = head;
  for (const step of STEPS.slice(format - 1))
    newHead = await rewriteActors(draft, step, { head: newHead, now });
  return newHead;
}
