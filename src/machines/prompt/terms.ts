// The terms of a prompt only ever get stricter.
import { audienceOf, includes, isAmong, isMet } from './approvers.js';
import { decisionsOf, noHumanApproved } from './decisions.js';
import { wasEdited, type PromptContext, type Quorum, type Terms } from './protocol.js';

const keyOf = ({ group, people, count, escalate }: Quorum['wanted']) =>
  JSON.stringify([group, people, count, escalate.map((step) => [step.afterMs, step.group, step.people])]);

/** The context with these terms as well as its own. It is the same object if they add nothing. */
export function tightened(context: PromptContext, terms: Terms | undefined, at: number): PromptContext {
  if (!terms) return context;
  let next = context;
  for (const requester of terms.requesters ?? []) next = withRequester(next, requester);
  for (const wanted of terms.approvers ?? []) next = withApprovers(next, wanted, at);
  if (terms.editable === false && next.editable !== false) next = withoutEdits(next);
  if (terms.rememberable === false && !next.decision && isRememberable(next))
    next = { ...next, rememberable: false };
  return next;
}

/** Whether the answer that the prompt has would have done under these terms too. */
export function answerMeets(context: PromptContext, terms: Terms): boolean {
  if (terms.alwaysAsk && noHumanApproved(context)) return false;
  if (terms.editable === false && wasEdited(context)) return false;
  return tightened(context, terms, 0).quorums?.every(isMet) ?? true;
}

/** What a prompt that takes this one's place must keep. */
export const termsOf = ({ quorums, requesters, editable }: PromptContext): Terms => ({
  approvers: quorums?.map(({ wanted }) => wanted),
  requesters,
  editable,
});

/** Whether an approval may become a grant. None would answer a prompt with approvers. */
export const isRememberable = (context: PromptContext): boolean =>
  context.request.tool !== undefined && !isForThisCallAlone(context);

export const isForThisCallAlone = ({ request, rememberable, quorums }: PromptContext): boolean =>
  request.rememberable === false || rememberable === false || quorums !== undefined;

/** The context with another input to vote on, and no votes for it. */
export function withInput(context: PromptContext, digest: string): PromptContext {
  const edit = { digest, number: (context.edit?.number ?? 0) + 1 };
  return { ...context, edit, quorums: context.quorums?.map((quorum) => ({ ...quorum, votes: [] })) };
}

function withRequester(context: PromptContext, requester: string): PromptContext {
  if (isAmong(context.requesters, requester)) return context;
  const others = (names: string[]) => names.filter((name) => !isAmong([requester], name));
  return {
    ...context,
    requesters: [...(context.requesters ?? []), requester],
    quorums: context.quorums?.map((quorum) => ({
      ...quorum,
      votes: others(quorum.votes),
      settlers: others(quorum.settlers),
    })),
  };
}

/** Whoever has voted, and is one of the new approvers too, need not vote again. */
function withApprovers(context: PromptContext, wanted: Quorum['wanted'], since: number): PromptContext {
  const { quorums = [] } = context;
  if (quorums.some((quorum) => keyOf(quorum.wanted) === keyOf(wanted))) return context;
  const audience = audienceOf([wanted]);
  const votes: string[] = [];
  for (const by of quorums.flatMap((quorum) => quorum.votes)) {
    const isOneOfThem = decisionsOf(context).some((vote) => vote.by === by && includes(audience, vote));
    if (isOneOfThem && !isAmong(votes, by)) votes.push(by);
  }
  return { ...context, quorums: [...quorums, { wanted, since, escalatedAt: [], votes, settlers: [] }] };
}

/** An edit that is still being voted on is undone. */
function withoutEdits(context: PromptContext): PromptContext {
  const mustUndo = !context.decision && wasEdited(context);
  return { ...(mustUndo ? withInput(context, context.request.inputDigest) : context), editable: false };
}
