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
import type { PromptContext, Quorum } from '../../machines/prompt/protocol.js';
import type { Config } from '../config/config.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { Transaction } from '../engine/transaction.js';
import { storedPeople } from '../people/person-kind.js';
import type { StoredPrompt } from './prompt-kind.js';
import type { PreparedRequest } from './request.js';
import type { SessionContext } from './session-context.js';

const MOST_TERMS = 20;
const IF_KEPT_ELSEWHERE = 'If your program keeps its own people, set prompts.checkApprovers to false.';

export async function checkTerms(
  reader: ActorReader,
  { snapshot }: StoredPrompt,
  config: Config,
): Promise<void> {
  const { quorums = [], requesters = [] } = snapshot.context;
  if (quorums.length > MOST_TERMS || requesters.length > MOST_TERMS) {
    throw new HandraiseError(
      'limit_exceeded',
      `The limit is ${MOST_TERMS} sets of approvers, and ${MOST_TERMS} requesters, for one prompt. Give each request that differs in them a key of its own.`,
    );
  }
  const problem = snapshot.hasTag('undecided') && (await whyUnreachable(reader, snapshot.context, config));
  if (problem) throw new HandraiseError('invalid_argument', `Nobody was asked. ${problem}`);
}

/** Nothing, if its approvers could approve it before it expires. */
export async function whyUnreachable(
  reader: ActorReader,
  { quorums, requesters = [], request }: PromptContext,
  config: Config,
): Promise<string | undefined> {
  if (!quorums) return undefined;
  const people = config.prompts.checkApprovers ? await storedPeople(reader) : [];
  for (const { wanted } of quorums) {
    const inTime = wanted.escalate.filter(({ afterMs }) => afterMs < request.expiresInMs);
    const problem =
      unknownIn(audienceOf([wanted, ...wanted.escalate]), people) ??
      shortfallOf(wanted.count, audienceOf([wanted, ...inTime]), people, requesters);
    if (problem) return people.length > 0 ? `${problem} ${IF_KEPT_ELSEWHERE}` : problem;
  }
  return undefined;
}

/** A store with no people knows nothing of them: its host says who is in which group. */
function unknownIn({ groups, people: names }: Audience, people: PersonContext[]): string | undefined {
  if (people.length === 0) return undefined;
  // The other groups are not named, since the asker may be another tenant's agent.
  const group = groups.find((name) => !people.some((person) => person.groups.includes(name)));
  if (group !== undefined)
    return `The approvers name the group "${group}", which has no members. Check the name against "handraise people list", or add one with "handraise people add NAME --group ${shLine([group])}".`;
  const stranger = names.find((name) => !people.some((person) => isAmong([name], person.name)));
  return (
    stranger &&
    `The approvers name "${stranger}", who is not among the people. Add them with "handraise people add ${shLine([stranger])}".`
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
  tx: Transaction,
  { engine }: SessionContext,
  { stored: { expiresInMs }, hasDefaultExpiry }: PreparedRequest,
  approvers: readonly Quorum['wanted'][],
): number {
  const lastMs = Math.max(0, ...approvers.flatMap(({ escalate }) => escalate.map(({ afterMs }) => afterMs)));
  if (lastMs < expiresInMs) return expiresInMs;
  if (hasDefaultExpiry) return Math.min(2 * lastMs, STORED_MAX_MS);
  const warning = `A prompt expires after ${formatDuration(expiresInMs)}, so its escalation after ${formatDuration(lastMs)} will never come. Give it a longer \`expiresIn\`.`;
  // Until then, the request may yet turn out to have a prompt already.
  tx.afterCommit(() => engine.warn(new Error(warning)));
  return expiresInMs;
}
