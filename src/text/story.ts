import type { AuditEntry } from '../index.js';
import { deedOf } from './approvers.js';
import { excerpt } from './describe.js';

const VALUE_CHARACTERS = 300;

const json = (value: unknown) => excerpt(JSON.stringify(value), VALUE_CHARACTERS);

/** Such as "voted to approve, as finance, via slack: Checked." */
export function storyOf(entry: AuditEntry): string {
  const { groups, via, approvers, reason } = entry;
  const parts = [
    whatOf(entry),
    groups && `as ${groups.join(' and ')}`,
    via && `via ${via}`,
    approvers && `needs ${approvers}`,
  ];
  return parts.filter(Boolean).join(', ') + (reason ? `: ${reason}` : '');
}

function whatOf(entry: AuditEntry): string {
  const { type, title, tool, input, tried = 'answer', receipt, result } = entry;
  switch (type) {
    case 'ask': {
      const parts = ['asked', title !== tool && json(title), input !== undefined && `with ${json(input)}`];
      return parts.filter(Boolean).join(' ');
    }
    case 'join':
      return 'asked too, on stricter terms';
    case 'escalate':
      return 'escalated';
    case 'refuse':
      return `tried to ${tried} (${receipt})`;
    case 'cancel':
      return 'cancelled';
    case 'claim':
      return 'started';
    case 'unclaim':
      return 'given back before it ran';
    case 'succeed':
      return result?.status === 'succeeded' && result.value !== undefined
        ? `succeeded with ${json(result.value)}`
        : 'succeeded';
    case 'fail':
      return 'failed';
    case 'unknown':
      return 'outcome unknown';
    case 'prune':
      return 'pruned of its inputs and result';
    case 'approve':
    case 'deny':
    case 'reply':
    case 'settle':
    case 'expire':
      return deedOf({ ...entry, type }, input === undefined ? undefined : json(input));
  }
}
