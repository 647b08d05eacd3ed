import { fromJsonText, toJsonText } from '../../base/json-text.js';
import { parseGrantContext } from '../../machines/grant/context.js';
import { grantMachine, type GrantCoverage } from '../../machines/grant/machine.js';
import type { PromptRequest } from '../../machines/prompt/protocol.js';
import { isShellTool, withoutIncidentals } from '../config/policy/shell-tools.js';
import { statesWithin, type ActorKind, type StoredActor } from '../engine/actor-kind.js';
import type { ActorReader } from '../engine/actor-reader.js';

export type StoredGrant = StoredActor<typeof grantMachine>;

/** All of a project's prefixes for a tool have one key, since a line may need several. */
const projectKey = ({ tool, tenant }: GrantCoverage, project: string) => within(tenant, [tool, project]);

const within = (tenant: string | undefined, parts: unknown[]) =>
  JSON.stringify(tenant === undefined ? parts : [...parts, tenant]);

function keyOf(covers: GrantCoverage): string {
  const { tool, session, tenant, inputDigest, once, prefix } = covers;
  return prefix ? projectKey(covers, prefix.project) : within(tenant, [tool, session, inputDigest, once]);
}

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

/** The prefixes that are granted for the tool in the project, each with the name that a reason gives it. */
export async function grantedPrefixes(
  reader: ActorReader,
  of: Pick<GrantCoverage, 'tool' | 'tenant'>,
  project: string,
) {
  const grants = await reader.find(grantKind, {
    keys: [projectKey(of, project)],
    states: activeGrantStates,
  });
  return grants.flatMap(({ id, snapshot: { context } }) =>
    context.covers.prefix ? { ...context.covers.prefix, name: `grant ${id}, from ${context.grantedBy}` } : [],
  );
}

/** An input as a grant knows it, if that is less than all of it. */
export function grantedInputOf(tool: string, inputText: string | undefined) {
  const kept = isShellTool(tool) ? withoutIncidentals(tool, fromJsonText(inputText)) : undefined;
  return kept && toJsonText(kept, 'input');
}

/** One use of exactly this request. An ask that names no tool is known by its title. */
export function oneUseOf({ tool, title, session, inputDigest }: PromptRequest): GrantCoverage {
  return { tool: tool ?? `(ask) ${title}`, session, inputDigest, once: true };
}
