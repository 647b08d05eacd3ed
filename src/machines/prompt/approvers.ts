// Who may answer a prompt, now and as time passes.
import type { PromptContext, Quorum } from './protocol.js';

/** The way by which an answer comes when anybody could have given its name. */
const SHARED_TOKEN = 'sharedToken';

export interface Voter {
  by: string;
  groups?: readonly string[] | undefined;
  via?: string | undefined;
}

export interface Audience {
  groups: string[];
  people: string[];
}

type Named = Pick<Quorum['wanted'], 'group' | 'people'>;

/** "Fay" and "fay" are one person: two could pass for each other, and would count twice. */
export const personId = (name: string): string => name.trim().normalize('NFKC').toLowerCase();

export const isAmong = (names: readonly string[] | undefined, name: string): boolean =>
  names?.some((one) => personId(one) === personId(name)) ?? false;

export function audienceOf(named: readonly Named[]): Audience {
  return {
    groups: [...new Set(named.flatMap(({ group }) => group ?? []))],
    people: [...new Set(named.flatMap(({ people }) => people ?? []))],
  };
}

const namedSoFar = ({ wanted, escalatedAt }: Quorum): Named[] => [
  wanted,
  ...wanted.escalate.slice(0, escalatedAt.length),
];

/** Whose votes it takes, after its escalations so far. */
export const votersOf = (quorum: Quorum): Audience => audienceOf(namedSoFar(quorum));

/** Nothing, if anybody may. */
export const whoMayAnswer = ({ quorums }: PromptContext): Audience | undefined =>
  quorums && audienceOf(quorums.flatMap(namedSoFar));

export const includes = ({ groups, people }: Audience, voter: Voter): boolean =>
  isAmong(people, voter.by) || groups.some((group) => voter.groups?.includes(group));

/** Such as "finance or lee". */
export const audienceText = ({ groups, people }: Audience): string => [...groups, ...people].join(' or ');

/** Such as "2 from finance or leads, and 1 from liv", with the escalations so far. */
export const demandOf = ({ quorums }: PromptContext): string | undefined =>
  quorums?.map((quorum) => `${quorum.wanted.count} from ${audienceText(votersOf(quorum))}`).join(', and ');

/** Why the prompt takes no answer from this person. Nothing, if it does. */
export function objectionTo(context: PromptContext, voter: Voter): string | undefined {
  const audience = whoMayAnswer(context);
  if (!audience) return objectionOfTenant(context, voter);
  const who = `It takes an answer from ${audienceText(audience)}.`;
  if (voter.via === SHARED_TOKEN) return `The shared token does not show who answers: use your own. ${who}`;
  if (isAmong(context.requesters, voter.by))
    return `${voter.by} asked for this, and so cannot answer it. ${who}`;
  return includes(audience, voter) ? undefined : `${voter.by} is not one of its approvers. ${who}`;
}

/** A tenant's people are the group of its name. An answer that states no groups is the host's own. */
function objectionOfTenant(
  { request: { tenant } }: PromptContext,
  { by, groups }: Voter,
): string | undefined {
  if (tenant === undefined || !groups || groups.includes(tenant)) return undefined;
  return `This is for somebody else to answer, since ${by} is not in the group ${tenant}.`;
}

export const mayAnswer = (context: PromptContext, voter: Voter): boolean =>
  objectionTo(context, voter) === undefined;

export const isMet = ({ wanted, votes }: Quorum): boolean => votes.length >= wanted.count;

/** Nothing, once it has its votes or has nobody left to turn to. */
export function nextEscalationAt(quorum: Quorum): number | undefined {
  const step = isMet(quorum) ? undefined : quorum.wanted.escalate[quorum.escalatedAt.length];
  return step && quorum.since + step.afterMs;
}

/** With every escalation that is due. */
export function escalated(quorum: Quorum, at: number): Quorum {
  const isDue = (nextEscalationAt(quorum) ?? Infinity) <= at;
  return isDue ? escalated({ ...quorum, escalatedAt: [...quorum.escalatedAt, at] }, at) : quorum;
}
