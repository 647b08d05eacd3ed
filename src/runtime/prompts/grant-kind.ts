import { parseGrantContext } from '../../machines/grant/context.js';
import { grantMachine, type GrantCoverage } from '../../machines/grant/machine.js';
import type { PromptRequest } from '../../machines/prompt/protocol.js';
import { statesWithin, type ActorKind, type StoredActor } from '../engine/actor-kind.js';
import type { ActorReader } from '../engine/actor-reader.js';

export type StoredGrant = StoredActor<typeof grantMachine>;

const keyOf = ({ tool, session, inputDigest, once }: GrantCoverage) =>
  JSON.stringify([tool, session, inputDigest, once]);

export const grantKind: ActorKind<typeof grantMachine> = {
  machine: grantMachine,
  version: 1,
  checkContext: parseGrantContext,
  index: ({ context: { covers } }) => ({ session: covers.session, key: keyOf(covers) }),
  annotate: ({ by }, { context: { covers } }) => ({
    by,
    detail: { tool: covers.tool, inputDigest: covers.inputDigest },
  }),
};

export const activeGrantStates = statesWithin(grantMachine, 'active');

/** The oldest active grant that covers exactly one of these. */
export async function findGrant(
  reader: ActorReader,
  coverages: GrantCoverage[],
): Promise<StoredGrant | undefined> {
  const [grant] = await reader.find(grantKind, { keys: coverages.map(keyOf), states: activeGrantStates }, 1);
  return grant;
}

/** One use of exactly this request. An ask that names no tool is known by its title. */
export function oneUseOf({ tool, title, session, inputDigest }: PromptRequest): GrantCoverage {
  return { tool: tool ?? `(ask) ${title}`, session, inputDigest, once: true };
}
