// Format 1 kept only a prompt's first decision, and of later ones only a remark. The journal has them all.
import * as z from 'zod';
import type { JournalRow } from '../../engine/store.js';
import type { PlainActor } from './rewrite.js';

const format1 = z.looseObject({
  decision: z.looseObject({ editedInputDigest: z.string().optional() }).optional(),
  remark: z.object({ by: z.string().optional(), reason: z.string() }).optional(),
  settlement: z.object({ by: z.string() }).optional(),
});

const detail = z.object({ reason: z.string().optional(), receipt: z.string().optional() });

/** An expiry, or a rule's denial of an approved call, was the last change. Settlements may lie anywhere. */
export function entriesWithDecisions({ snapshot }: PlainActor): 'last' | 'all' | undefined {
  const { remark, settlement } = format1.parse(snapshot.context);
  if (settlement) return 'all';
  return remark?.by === undefined ? undefined : 'last';
}

export function withDecisions(prompt: PlainActor, entries: JournalRow[]): PlainActor {
  if (entries.length === 0) return prompt;
  const { decision, remark, settlement } = format1.parse(prompt.snapshot.context);
  const later = entries.flatMap(laterDecisionIn).map((one) => ({
    ...one,
    editedInputDigest: decision?.editedInputDigest,
  }));
  const context = {
    ...prompt.snapshot.context,
    decisions: decision ? [decision, ...later] : later,
    // With `by`, the remark would show whoever settled the call in place of whoever approved it.
    remark: settlement && remark ? { reason: remark.reason } : remark,
  };
  return { ...prompt, snapshot: { ...prompt.snapshot, context } };
}

function laterDecisionIn({ event, from, to, by, at, detail: text }: JournalRow): object[] {
  const { reason, receipt } = detail.parse(JSON.parse(text));
  if (event === 'settle' && receipt === 'recorded')
    return [{ type: 'settle', as: to === 'succeeded' ? 'done' : 'retry', by: by ?? 'human', at }];
  if (from === to) return [];
  if (to === 'expired') return [{ type: 'expire', by: 'clock', reason, at }];
  return event === 'forbid' && to === 'denied' ? [{ type: 'deny', by: 'rule', reason, at }] : [];
}
