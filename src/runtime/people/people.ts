import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import { byOptions, nameArgument, parseArgument } from '../../base/arguments.js';
import { HandraiseError } from '../../base/error.js';
import { isoTime, type IsoTime } from '../../base/format-time.js';
import { digestOf } from '../../base/json-text.js';
import { limits } from '../../base/limits.js';
import { requireHuman, type ByOptions, type Operator } from '../../base/operator.js';
import type { PersonContext, PersonEvent } from '../../machines/person/machine.js';
import { personId } from '../../machines/prompt/approvers.js';
import type { Context } from '../context.js';
import type { Engine } from '../engine/engine.js';
import type { Transaction } from '../engine/transaction.js';
import { activePersonStates, everyone, findByName, personKind, storedPeople } from './person-kind.js';
import {
  agentTokenOptions,
  newName,
  personOptions,
  type AgentTokenOptions,
  type PersonOptions,
} from './profile.js';

export interface Person {
  name: string;
  groups: string[];
  slack?: string;
  telegram?: string;
  /** Present if this is an agent's token, and no person: all that it reaches. */
  agent?: { sessions: string[]; boards: string[] };
  addedBy: string;
  addedAt: IsoTime;
}

/** Whoever meets every condition. An agent meets none. */
export interface PersonFilter {
  group?: string;
  slack?: string;
  telegram?: string | number;
}

export interface PersonReceipt {
  status: 'recorded' | 'notFound';
}

/** The token is given this once. The store keeps only its digest. */
export type TokenReceipt<Refusal = 'exists' | 'notFound'> =
  | { status: 'recorded'; person: Person; token: string }
  | { status: Refusal };

type Newcomer = Pick<Extract<PersonEvent, { type: 'add' }>, 'name' | 'groups' | 'accounts' | 'agent'>;

const personFilter = z.lazy(() =>
  z.strictObject({
    group: nameArgument.optional(),
    slack: z.string().optional(),
    telegram: z.union([z.string(), z.int().transform(String)]).optional(),
  }),
);

/** Who may sign in over HTTP or answer in a chat, and with which groups. */
export class People {
  readonly #engine: Engine;
  readonly #operator: Operator;

  /** @internal */
  constructor({ engine, operator }: Context) {
    this.#engine = engine;
    this.#operator = operator;
  }

  /** By name. */
  async list(filter: PersonFilter = {}): Promise<Person[]> {
    const { group, slack, telegram } = parseArgument(personFilter, filter, 'filter');
    return (await everyone(await this.#engine.read()))
      .map(viewPerson)
      .filter(
        (person) =>
          (group === undefined || person.groups.includes(group)) &&
          (slack === undefined || person.slack === slack) &&
          (telegram === undefined || person.telegram === telegram),
      )
      .toSorted((one, other) => one.name.localeCompare(other.name, 'en'));
  }

  /** The name may be in any case. */
  async get(name: string): Promise<Person | undefined> {
    const stored = await findByName(await this.#engine.read(), parseArgument(nameArgument, name, 'name'));
    return stored && viewPerson(stored.snapshot.context);
  }

  /**
   * Adds a person, with a token of their own.
   * @example
   * const added = await hr.people.add('fay', { groups: ['finance'], slack: 'U024BE7LH' });
   */
  async add(name: string, options: PersonOptions = {}): Promise<TokenReceipt<'exists'>> {
    const { by, groups = [], ...accounts } = parseArgument(personOptions, options, 'options');
    return this.#add({ name, groups, accounts: withAccounts({}, accounts) }, by);
  }

  /** Makes a token that asks and works as the agent's token does, in those sessions and boards alone. */
  async addAgent(name: string, options: AgentTokenOptions): Promise<TokenReceipt<'exists'>> {
    const { by, sessions = [], boards = [] } = parseArgument(agentTokenOptions, options, 'options');
    return this.#add({ name, groups: [], accounts: {}, agent: { sessions, boards } }, by);
  }

  /** Changes what is given, and keeps the rest and the token. */
  async update(name: string, options: PersonOptions): Promise<PersonReceipt> {
    const { by, groups, ...changes } = parseArgument(personOptions, options, 'options');
    const person = await this.#send('change a person', name, by, async (tx, before) => {
      const accounts = withAccounts(before.accounts, changes);
      await refuseTakenAccounts(tx, { name: before.name, accounts });
      return { type: 'update', groups: groups ?? before.groups, accounts };
    });
    return { status: person ? 'recorded' : 'notFound' };
  }

  /** The old token stops working, in every server. */
  async replaceToken(name: string, options: ByOptions = {}): Promise<TokenReceipt<'notFound'>> {
    const { by } = parseArgument(byOptions, options, 'options');
    const { token, tokenDigest } = newToken();
    const person = await this.#send('make a token', name, by, () => ({ type: 'replaceToken', tokenDigest }));
    return person ? { status: 'recorded', person, token } : { status: 'notFound' };
  }

  /** Their token and their chat accounts stop working. What they have decided stands. */
  async remove(name: string, options: ByOptions = {}): Promise<PersonReceipt> {
    const { by } = parseArgument(byOptions, options, 'options');
    const person = await this.#send('remove a person', name, by, () => ({ type: 'remove' }));
    return { status: person ? 'recorded' : 'notFound' };
  }

  async #add(newcomer: Newcomer, by = this.#operator.name): Promise<TokenReceipt<'exists'>> {
    requireHuman(this.#operator, newcomer.agent ? 'make a token' : 'add a person');
    const name = parseArgument(newName, newcomer.name, 'name');
    const { token, tokenDigest } = newToken();
    const event = { ...newcomer, type: 'add', name, tokenDigest, by } as const;
    return this.#engine.execute(async (tx) => {
      const id = personId(name);
      const stored = await tx.get(personKind, id);
      const { actor, receipt } = await (stored
        ? tx.send(stored, event)
        : tx.create(personKind, { id, input: undefined }, event));
      if (receipt?.status !== 'recorded') return { status: 'exists' };
      await refuseTakenAccounts(tx, event);
      if ((await tx.count(personKind, { states: activePersonStates })) > limits.people) {
        const most = limits.people.toLocaleString('en');
        throw new HandraiseError(
          'limit_exceeded',
          `The limit is ${most} people and agents. Remove some first.`,
        );
      }
      return { status: 'recorded', person: viewPerson(actor.snapshot.context), token };
    });
  }

  /** Gives the person as the event left them, or nothing if there is none to take it. */
  #send(
    verb: string,
    name: string,
    by: string | undefined,
    eventFor: (tx: Transaction, before: PersonContext) => Change | Promise<Change>,
  ): Promise<Person | undefined> {
    requireHuman(this.#operator, verb);
    const [id, sender] = [personId(parseArgument(nameArgument, name, 'name')), this.#operator.nameWith(by)];
    return this.#engine.execute(async (tx) => {
      const stored = await tx.get(personKind, id);
      const sent =
        stored && (await tx.send(stored, { ...(await eventFor(tx, stored.snapshot.context)), by: sender }));
      return sent?.receipt?.status === 'recorded' ? viewPerson(sent.actor.snapshot.context) : undefined;
    });
  }
}

type Change<Event = Exclude<PersonEvent, { type: 'add' }>> = Event extends unknown
  ? Omit<Event, 'by' | 'at'>
  : never;

/** @internal */
export function viewPerson({ name, groups, accounts, agent, addedBy, addedAt }: PersonContext): Person {
  return structuredClone({ name, groups, ...accounts, agent, addedBy, addedAt: isoTime(addedAt) });
}

function newToken() {
  const token = randomBytes(32).toString('base64url');
  return { token, tokenDigest: digestOf(token) };
}

type Accounts = PersonContext['accounts'];

function withAccounts(
  before: Accounts,
  { slack = before.slack, telegram = before.telegram }: Partial<Record<keyof Accounts, string | null>>,
): Accounts {
  return { slack: slack ?? undefined, telegram: telegram ?? undefined };
}

/** An account that two people had would let its owner vote as either. */
async function refuseTakenAccounts(
  tx: Transaction,
  { name, accounts }: Pick<PersonContext, 'name' | 'accounts'>,
): Promise<void> {
  for (const chat of ['slack', 'telegram'] as const) {
    const id = accounts[chat];
    if (id === undefined) continue;
    const owner = (await storedPeople(tx)).find(
      (other) => other.name !== name && other.accounts[chat] === id,
    );
    if (!owner) continue;
    throw new HandraiseError(
      'invalid_argument',
      `The ${chat} id ${id} belongs to ${owner.name}. Take it from them first. Nothing has changed.`,
    );
  }
}
