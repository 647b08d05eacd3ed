// Terms that could never be met are refused as they are asked for, so that no prompt waits in vain.
import { STORED_MAX_MS } from '../../base/duration.js';
import { HandraiseError } from '../../base/error.js';
import { formatDuration } from '../../base/format-time.js';
import { shLine } from '../../base/sh-line.js';
import type { PersonContext } from '../../machines/person/machine.js';
import {
  audienceOf,
  audienceText,
  includes,
  isAmong,
  type Audience,
} from '../../machines/prompt/approvers.js';
import type { Quorum } from '../../machines/prompt/protocol.js';
import type { Transaction } from '../engine/transaction.js';
import { storedPeople } from '../people/person-kind.js';
import type { StoredPrompt } from './prompt-kind.js';
import type { PreparedRequest } from './request.js';
import type { SessionContext } from './session-context.js';

const MOST_TERMS = 20;

export async function checkTerms(tx: Transaction, { snapshot }: StoredPrompt): Promise<void> {
  const { quorums = [], requesters = [] } = snapshot.context;
  if (quorums.length > MOST_TERMS || requesters.length > MOST_TERMS) {
    throw new HandraiseError(
      'limit_exceeded',
      `The limit is ${MOST_TERMS} sets of approvers, and ${MOST_TERMS} requesters, for one prompt. Give each request that differs in them a key of its own.`,
    );
  }
  if (quorums.length === 0 || !snapshot.hasTag('undecided')) return;
  const people = await storedPeople(tx);
  for (const { wanted } of quorums) {
    const audience = audienceOf([wanted, ...wanted.escalate]);
    const problem = unknownIn(audience, people) ?? shortfallOf(wanted.count, audience, people, requesters);
    if (problem) throw new HandraiseError('invalid_argument', `Nobody was asked. ${problem}`);
  }
}

/** A store with no people knows nothing of them: its host says who is in which group. */
function unknownIn({ groups, people: names }: Audience, people: PersonContext[]): string | undefined {
  if (people.length === 0) return undefined;
  const known = [...new Set(people.flatMap((person) => person.groups))].toSorted();
  const group = groups.find((name) => !known.includes(name));
  if (group !== undefined) {
    const others =
      known.length > 0 ? `The groups are: ${known.slice(0, 20).join(', ')}.` : 'Nobody is in any group.';
    return `The approvers name the group "${group}", which has no members. ${others} Add one with: handraise people add NAME --group ${shLine([group])}`;
  }
  const stranger = names.find((name) => !people.some((person) => isAmong([name], person.name)));
  return (
    stranger &&
    `The approvers name "${stranger}", who is not among the people. Add them with: handraise people add ${shLine([stranger])}`
  );
}

function shortfallOf(
  count: number,
  audience: Audience,
  people: PersonContext[],
  requesters: string[],
): string | undefined {
  if (people.length === 0 && audience.groups.length > 0) return undefined;
  const members =
    people.length === 0
      ? audience.people.filter((name, index, all) => !isAmong(all.slice(0, index), name))
      : people.filter(({ name, groups }) => includes(audience, { by: name, groups })).map(({ name }) => name);
  const able = members.filter((name) => !isAmong(requesters, name)).length;
  if (able >= count) return undefined;
  const aside = able < members.length ? ', since the requester cannot' : '';
  return `It needs ${count} from ${audienceText(audience)}, and ${able === 0 ? 'nobody' : `only ${able}`} could ever approve${aside}. Lower the count, or name more approvers.`;
}

/** The default expiry is short, so it gives way to an escalation: the last to be asked get as long as all before them. */
export function expiryFor(
  { engine }: SessionContext,
  { stored: { expiresInMs }, hasDefaultExpiry }: PreparedRequest,
  approvers: readonly Quorum['wanted'][],
): number {
  const lastMs = Math.max(0, ...approvers.flatMap(({ escalate }) => escalate.map(({ afterMs }) => afterMs)));
  if (lastMs < expiresInMs) return expiresInMs;
  if (hasDefaultExpiry) return Math.min(2 * lastMs, STORED_MAX_MS);
  engine.warn(
    new Error(
      `A prompt expires after ${formatDuration(expiresInMs)}, so its escalation after ${formatDuration(lastMs)} will never come. Give it a longer \`expiresIn\`.`,
    ),
  );
  return expiresInMs;
}
