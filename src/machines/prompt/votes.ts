// Counting. An approval, a reply and a settlement are each a vote, and one that differs from the last starts the count again.
import { audienceText, includes, isAmong, votersOf, whoMayAnswer } from './approvers.js';
import { decisionsOf } from './decisions.js';
import {
  effectiveInputDigest,
  type Answer,
  type Decision,
  type PromptContext,
  type Quorum,
} from './protocol.js';
import { tightened, withInput } from './terms.js';

export type Vote = Exclude<Answer, { type: 'deny' }>;

/** What a vote is for, besides the input. */
export type Motion = { type: 'approve' | 'reply' } | { type: 'settle'; as?: 'done' | 'retry' };

export const editsInput = (
  context: PromptContext,
  vote: Answer,
): vote is Answer & { editedInputDigest: string } =>
  vote.editedInputDigest !== undefined && vote.editedInputDigest !== effectiveInputDigest(context);

/** The prompt with the approvers that the policy wants for the answer's edit. */
export const withTermsOf = (context: PromptContext, answer: Answer): PromptContext =>
  answer.type === 'approve' ? tightened(context, answer.terms, answer.at) : context;

/** The context with the vote in every quorum that takes it. */
export function afterVote(before: PromptContext, vote: Vote): PromptContext {
  const context = withTermsOf(
    editsInput(before, vote) ? withInput(before, vote.editedInputDigest) : before,
    vote,
  );
  if (!context.quorums) return context;
  const startsAgain = differsFromLast(context, vote);
  const quorums = context.quorums.map((quorum) => {
    const earlier = startsAgain ? [] : tallyOf(quorum, vote).votes;
    const counts = includes(votersOf(quorum), vote) && !isAmong(earlier, vote.by);
    const names = counts ? [...earlier, vote.by] : earlier;
    return vote.type === 'settle' ? { ...quorum, settlers: names } : { ...quorum, votes: names };
  });
  return { ...context, quorums };
}

function differsFromLast(context: PromptContext, vote: Vote): boolean {
  const last = decisionsOf(context).findLast(({ type }) => type === vote.type);
  if (vote.type === 'reply') return last?.type === 'reply' && last.text !== vote.text;
  return vote.type === 'settle' && last?.type === 'settle' && last.as !== vote.as;
}

/** One approver settles a call. Another try takes the full count of approvers who came too late to approve the first. */
export function tallyOf(
  { wanted, votes, settlers }: Quorum,
  motion: Motion,
): { votes: string[]; count: number } {
  if (motion.type !== 'settle') return { votes, count: wanted.count };
  return { votes: settlers, count: motion.as === 'retry' && votes.length < wanted.count ? wanted.count : 1 };
}

/** Such as "1 more from finance", for each quorum that lacks votes. */
export function lackingIn({ quorums = [] }: PromptContext, motion: Motion): string[] {
  return quorums.flatMap((quorum) => {
    const { votes, count } = tallyOf(quorum, motion);
    return votes.length < count ? `${count - votes.length} more from ${audienceText(votersOf(quorum))}` : [];
  });
}

/** This person's vote for the same thing is in every quorum that takes it. */
export function hasVoted(context: PromptContext, vote: Vote): boolean {
  if (!context.quorums || editsInput(context, vote) || differsFromLast(context, vote)) return false;
  return context.quorums.every(
    (quorum) => !includes(votersOf(quorum), vote) || isAmong(tallyOf(quorum, vote).votes, vote.by),
  );
}

/** What the record keeps of an answer. */
export function entryOf<Given extends Answer>(context: PromptContext, answer: Given): Given;
export function entryOf(context: PromptContext, answer: Answer): Decision {
  const loose: Answer & Partial<Record<'denial' | 'terms' | 'run' | 'probe', unknown>> = answer;
  const { seen: _seen, denial: _denial, terms: _terms, run: _run, probe: _probe, groups, ...entry } = loose;
  const named = whoMayAnswer(context)?.groups.filter((group) => groups?.includes(group));
  return named?.length ? { ...entry, groups: named } : entry;
}
