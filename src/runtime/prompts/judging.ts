// What the policy says of a prompt's input: as it is raised, edited, and about to run.
import { audienceOf, audienceText } from '../../machines/prompt/approvers.js';
import type { PromptContext, PromptRequest, Terms } from '../../machines/prompt/protocol.js';
import { answerMeets } from '../../machines/prompt/terms.js';
import { storedApprovers } from '../config/policy/approvers.js';
import { stricter, type CallFacts, type Judgement, type Policy } from '../config/policy/policy.js';

/** Whose call it is. */
export interface Caller {
  request: PromptRequest;
  requesters?: readonly string[] | undefined;
}

/** Nothing, for a request that names no tool. Of several requesters, the one who may do least decides. */
export function judge(
  policy: Policy,
  { request: { tool, session }, requesters }: Caller,
  input: unknown,
  granted?: CallFacts['granted'],
): Judgement | undefined {
  if (tool === undefined) return undefined;
  return (requesters ?? [undefined])
    .map((requester) => policy.judge(tool, input, { session, requester, granted }))
    .reduce(stricter);
}

/** The terms, with the approvers that the judgement wants. */
export function termsWith(terms: Terms | undefined, judgement: Judgement | undefined): Terms | undefined {
  if (judgement?.effect !== 'ask' || !judgement.approvers) return terms;
  return { ...terms, approvers: [...(terms?.approvers ?? []), ...judgement.approvers.map(storedApprovers)] };
}

/** The event that stops an approved input, if this policy denies it or wants approvers that it did not have. */
export function vetoOf(policy: Policy, context: PromptContext, input: unknown) {
  const judgement = judge(policy, context, input);
  if (judgement?.effect === 'deny') return { type: 'forbid', reason: judgement.reason } as const;
  const terms = termsWith(undefined, judgement);
  if (!terms?.approvers || answerMeets(context, terms)) return undefined;
  const wanted = terms.approvers.map((one) => `${one.count} from ${audienceText(audienceOf([one]))}`);
  const reason = `The policy wants this input approved by ${wanted.join(', and ')}, and it was not. Ask for it in a new request.`;
  return { type: 'forbid', reason, terms } as const;
}
