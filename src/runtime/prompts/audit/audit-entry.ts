import type { IsoTime } from '../../../base/format-time.js';
import type { JournalEvent } from '../../engine/events.js';
import type { Prompt, PromptDecision, PromptState } from '../prompt-view.js';

export const AUDIT_TYPES = [
  'ask',
  'join',
  'escalate',
  'approve',
  'deny',
  'reply',
  'settle',
  'expire',
  'refuse',
  'cancel',
  'claim',
  'unclaim',
  'succeed',
  'fail',
  'unknown',
  'prune',
] as const;

/** One thing that happened to a prompt. Its texts may come from an agent: show them as text. */
export interface AuditEntry extends Partial<Omit<PromptDecision, 'type'>> {
  at: IsoTime;
  /**
   * Besides the decisions: `join` is a request that joined on stricter terms, `refuse` an answer that changed nothing,
   * `claim` the start of a run, and `unclaim` a claim that was given back before anything ran.
   */
  type: (typeof AUDIT_TYPES)[number];
  /** The prompt's, as are `session`, `tool` and `title`. */
  id: string;
  session: string;
  tool?: string;
  title: string;
  /** The state that the prompt is in now. */
  state: PromptState;
  /** What it takes to approve from here on, as in `2 from finance or leads`. */
  approvers?: string;
  /** Of a refused answer: what it was, and what its sender was told. */
  tried?: string;
  receipt?: string;
  /** Of `succeed` and `fail`. */
  result?: Prompt['result'];
}

/** @internal What an entry has of its own. */
export type Happening = Omit<AuditEntry, 'id' | 'session' | 'tool' | 'title' | 'state'>;

const ANSWERS = new Set(['approve', 'deny', 'reply', 'settle', 'malformedAnswer']);

/** @internal How many of the prompt's `decisions` the event added. The journal gives their order among all prompts. */
export function decisionsAddedBy({ event, from, to, by, receipt }: JournalEvent): number {
  if (event === 'raise') return by === undefined ? 0 : 1;
  // The person's edit, and the rule's denial of it.
  if (receipt === 'denied') return 2;
  if (ANSWERS.has(event)) return receipt === 'recorded' || receipt === 'counted' ? 1 : 0;
  return from !== to && (to === 'expired' || to === 'denied') ? 1 : 0;
}

/** @internal What an event tells besides any decision. */
export function happeningOf(entry: JournalEvent): Happening | undefined {
  const { at, event, from, to, by, via, reason, receipt, approvers, requester, inputDigest } = entry;
  if (event === 'raise') return { at, type: 'ask', by: requester, approvers, inputDigest };
  if (event === 'tighten' && from === to) return { at, type: 'join', by: requester, approvers };
  if (event === 'escalate') return { at, type: 'escalate', by, approvers };
  if (event === 'prune') return { at, type: 'prune' };
  if (decisionsAddedBy(entry) > 0) return undefined;
  if (ANSWERS.has(event)) {
    const tried = event === 'malformedAnswer' ? undefined : event;
    return { at, type: 'refuse', by, via, tried, receipt, reason };
  }
  if (from === to) return undefined;
  if (event === 'claim') return { at, type: 'claim', inputDigest };
  if (to === 'succeeded') return { at, type: 'succeed', reason };
  if (to === 'failed') return { at, type: 'fail', reason };
  if (to === 'unknown') return { at, type: 'unknown', approvers, reason };
  if (to === 'cancelled') return { at, type: 'cancel', reason };
  return event === 'unclaim' ? { at, type: 'unclaim' } : undefined;
}
