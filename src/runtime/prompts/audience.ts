// Whom a prompt waits on, and who may look at it. Whose vote counts is the chart's to say.
import type { SnapshotFrom } from 'xstate';
import {
  includes,
  isAmong,
  mayAnswer,
  personId,
  votersOf,
  whoMayAnswer,
  type Audience,
} from '../../machines/prompt/approvers.js';
import { decisionsOf, isReservedName } from '../../machines/prompt/decisions.js';
import type { promptMachine } from '../../machines/prompt/machine.js';
import type { PromptContext } from '../../machines/prompt/protocol.js';
import { tallyOf } from '../../machines/prompt/votes.js';

type PromptSnapshot = SnapshotFrom<typeof promptMachine>;

/** A person, as whoever has signed them in vouches for them. */
export interface Identity {
  by: string;
  groups?: readonly string[];
}

/** @internal */
export interface Member extends Identity {
  /** Whether they get what names no approvers and is no tenant's. */
  getsTheRest: boolean;
}

/** @internal */
export const ANYONE = 'anyone';

const groupName = (group: string) => `group:${group}`;

const namesOf = ({ groups, people }: Audience) => [
  ...new Set([...groups.map(groupName), ...people.map((name) => `person:${personId(name)}`)]),
];

/** Whose a prompt is when it names no approvers. A tenant's people are the group of its name. */
const defaultAudience = ({ request: { tenant } }: PromptContext) =>
  tenant === undefined ? ANYONE : groupName(tenant);

/** @internal The part of a prompt's index by which one person's inbox finds it. */
export function audienceIndex(snapshot: PromptSnapshot): { lane?: string; audience?: string[] } {
  const approvers = whoMayAnswer(snapshot.context);
  const isWaiting = snapshot.hasTag('needsHuman');
  if (approvers) return { audience: isWaiting ? namesOf(approvers) : [] };
  return { lane: isWaiting ? defaultAudience(snapshot.context) : undefined };
}

/** @internal The names under which that index has the person's prompts. */
export const audiencesOf = ({ by, groups = [], getsTheRest }: Member): string[] => [
  ...(getsTheRest ? [ANYONE] : []),
  ...namesOf({ groups: [...groups], people: [by] }),
];

/** Whether it is addressed to them, now or when it was asked. */
function isAddressedTo(context: PromptContext, person: Member): boolean {
  const approvers = whoMayAnswer(context);
  if (approvers) return includes(approvers, person);
  const { tenant } = context.request;
  return tenant === undefined ? person.getsTheRest : (person.groups?.includes(tenant) ?? false);
}

/** @internal Whether it waits on a human, and this one's vote would move it on. */
export function waitsOn(snapshot: PromptSnapshot, person: Member): boolean {
  const { context } = snapshot;
  if (!snapshot.hasTag('needsHuman') || !isAddressedTo(context, person) || !mayAnswer(context, person))
    return false;
  // Any of its approvers can take an approval back.
  if (!context.quorums || snapshot.hasTag('notRun')) return true;
  const isUnknown = snapshot.matches('unknown');
  return context.quorums.some((quorum) => {
    const { votes, count } = tallyOf(
      quorum,
      isUnknown ? { type: 'settle', as: 'retry' } : { type: 'approve' },
    );
    return votes.length < count && includes(votersOf(quorum), person) && !isAmong(votes, person.by);
  });
}

/** @internal The audiences that may look at it: who asked for it or has answered it, and whose it is or was to answer. */
export function viewersOf(context: PromptContext): string[] {
  const decisions = decisionsOf(context);
  const people = decisions.map(({ by }) => by).filter((by) => !isReservedName(by));
  const involved = namesOf({ groups: [], people: [...(context.requesters ?? []), ...people] });
  // What a rule or a grant answered was put to nobody, unless its outcome then had to be settled.
  const [first] = decisions;
  const wasAsked = !first || first.type === 'expire' || people.length > 0 || Boolean(context.timesUnknown);
  if (!wasAsked) return involved;
  const approvers = whoMayAnswer(context);
  return [...involved, ...(approvers ? namesOf(approvers) : [defaultAudience(context)])];
}

/** @internal */
export function isVisibleTo({ context }: PromptSnapshot, person: Member): boolean {
  const theirs = audiencesOf(person);
  return viewersOf(context).some((name) => theirs.includes(name));
}
