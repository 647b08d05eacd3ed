import type { Prompt, PromptApprovers, PromptDecision } from '../index.js';

const whoOf = ({ groups, people }: Pick<PromptApprovers, 'groups' | 'people'>) =>
  [...groups, ...people].join(' or ');

/** A line for each set of approvers, such as "1 of 2 from finance or leads: fay". */
export function votesText({ approvers = [] }: Pick<Prompt, 'approvers'>): string[] {
  return approvers.map((set) => {
    const voters = set.votes.length > 0 ? `: ${set.votes.join(', ')}` : '';
    return `${Math.min(set.votes.length, set.count)} of ${set.count} from ${whoOf(set)}${voters}`;
  });
}

/** Such as "1/2", for a list. Nothing without approvers. */
export function tallyText({ approvers }: Pick<Prompt, 'approvers'>): string | undefined {
  return approvers?.map(({ votes, count }) => `${Math.min(votes.length, count)}/${count}`).join(' + ');
}

/** What whoever answers must know of its approvers, in sentences. Nothing without any. */
export function approversText(prompt: Prompt): string[] {
  const { approvers, requesters, state } = prompt;
  if (!approvers) return [];
  const isEscalated = approvers.some(({ escalations }) => escalations.length > 0);
  return [
    ...votesText(prompt).map((votes) => `${state === 'unknown' ? 'To settle it' : 'Votes'}: ${votes}.`),
    ...(isEscalated ? ['It was escalated, since it waited too long.'] : []),
    ...(requesters ? [`Requested by ${requesters.join(' and ')}, who cannot answer it.`] : []),
  ];
}

/** Such as "fay (finance) approved, via slack: Checked." */
export function decisionText(decision: PromptDecision): string {
  const { by, groups, via, reason } = decision;
  const who = groups ? `${by} (${groups.join(', ')})` : by;
  return `${who} ${deedOf(decision)}${via ? `, via ${via}` : ''}${reason ? `: ${reason}` : ''}`;
}

const GRANTED = { session: 'for the session', always: 'for always', project: 'for the project' };

/** Such as "voted to approve". `edit` is the new input, as it is to be shown. */
export function deedOf(
  { type, edited, counted, remember, answer, as }: Omit<PromptDecision, 'by' | 'inputDigest'>,
  edit?: string,
): string {
  switch (type) {
    case 'approve': {
      const deed = counted
        ? 'voted to approve'
        : remember
          ? `approved, and remembered it ${GRANTED[remember]}`
          : 'approved';
      return edited ? `edited it${edit ? ` to ${edit}` : ''} and ${deed}` : deed;
    }
    case 'deny':
      return 'denied';
    case 'reply':
      return `${counted ? 'voted to reply' : 'replied'} ${JSON.stringify(answer)}`;
    case 'settle':
      if (as === 'done') return counted ? 'voted to settle it as done' : 'settled it as done';
      return counted ? 'voted for another try' : 'allowed another try';
    case 'expire':
      return 'let it expire';
  }
}
