import { digestOf } from '../../base/json-text.js';
import { parsePersonContext } from '../../machines/person/context.js';
import { personMachine, type PersonContext } from '../../machines/person/machine.js';
import { personId } from '../../machines/prompt/approvers.js';
import { statesWithin, type ActorKind, type StoredActor } from '../engine/actor-kind.js';
import type { ActorReader } from '../engine/actor-reader.js';

export type StoredPerson = StoredActor<typeof personMachine>;

export const personKind: ActorKind<typeof personMachine> = {
  machine: personMachine,
  version: 1,
  checkContext: parsePersonContext,
  index: ({ context }) => ({ key: context.tokenDigest }),
  annotate: ({ by }, { context }) => ({ by, detail: { title: accessOf(context) || undefined } }),
};

/** In words, so that the journal shows who could approve what at any time. */
function accessOf({ groups, accounts, agent }: PersonContext): string {
  return Object.entries<string | string[] | undefined>(agent ?? { groups, ...accounts })
    .flatMap(([what, names = []]) => (names.length > 0 ? `${what}: ${[names].flat().join(', ')}` : []))
    .join('; ');
}

export const activePersonStates = statesWithin(personMachine, 'active');

/** A person or an agent, unless they have been removed. Throws `actor_damaged`. */
export async function findByName(reader: ActorReader, name: string): Promise<StoredPerson | undefined> {
  const stored = await reader.get(personKind, personId(name));
  return stored?.snapshot.matches('active') ? stored : undefined;
}

/** A token has 256 random bits, so a plain digest hides it, and the time of a look-up says nothing of it. */
export async function findByToken(reader: ActorReader, token: string): Promise<PersonContext | undefined> {
  const [found] = await reader.find(personKind, { keys: [digestOf(token)], states: activePersonStates }, 1);
  return found?.snapshot.context;
}

/** People and agents, in the order in which they were first added. */
export async function everyone(reader: ActorReader): Promise<PersonContext[]> {
  return reader.view(personKind, { states: activePersonStates }, async ({ snapshot }) => snapshot.context);
}

/** With no agents among them. */
export async function storedPeople(reader: ActorReader): Promise<PersonContext[]> {
  return (await everyone(reader)).filter(({ agent }) => !agent);
}
