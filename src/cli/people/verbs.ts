import type { AgentTokenOptions, ByOptions, Person, PersonFilter, PersonOptions } from '../../index.js';
import { EXIT, Refusal } from '../exit.js';
import type { Invocation } from '../invocation.js';
import { table } from '../output/columns.js';
import { note, outputColumns, print, printJson } from '../output/print.js';
import { printSignIn } from './sign-in.js';

export async function list({ hr, json }: Invocation, filter: PersonFilter): Promise<number> {
  const people = await hr.people.list(filter);
  if (json) printJson(people);
  else if (people.length > 0) printPeople(people);
  else if (filter.group) note(`Nobody is in the group "${filter.group}".`);
  else note('There are no people. Add one: handraise people add NAME --group GROUP');
  return EXIT.done;
}

export async function add(invocation: Invocation, name: string, options: PersonOptions, url?: URL) {
  const receipt = await invocation.hr.people.add(name, options);
  return receipt.status === 'exists' ? exists(invocation, name) : printSignIn(invocation, receipt, url);
}

export async function addAgent(invocation: Invocation, name: string, options: AgentTokenOptions) {
  const receipt = await invocation.hr.people.addAgent(name, options);
  return receipt.status === 'exists' ? exists(invocation, name) : printSignIn(invocation, receipt);
}

export async function replaceToken(invocation: Invocation, name: string, options: ByOptions, url?: URL) {
  const receipt = await invocation.hr.people.replaceToken(name, options);
  return receipt.status === 'notFound' ? notFound(invocation, name) : printSignIn(invocation, receipt, url);
}

export async function update(invocation: Invocation, name: string, options: PersonOptions): Promise<number> {
  const { hr, json } = invocation;
  const receipt = await hr.people.update(name, options);
  const person = await hr.people.get(name);
  if (!person || receipt.status === 'notFound') {
    const why = `${name} is an agent's token. To change what it reaches, remove it and add it again.`;
    return notFound(invocation, name, person && why);
  }
  if (json) printJson(receipt);
  else printPeople([person]);
  return EXIT.done;
}

export async function remove(invocation: Invocation, name: string, options: ByOptions): Promise<number> {
  const receipt = await invocation.hr.people.remove(name, options);
  if (receipt.status === 'notFound') return notFound(invocation, name);
  if (invocation.json) printJson(receipt);
  else print([[`Removed ${name}. The token no longer works.`]]);
  return EXIT.done;
}

function printPeople(people: readonly Person[]): void {
  const rows = people.map(({ name, groups, slack = '-', telegram = '-', agent }) => [
    name,
    slack,
    telegram,
    agent
      ? `(agent) sessions: ${agent.sessions.join(', ') || 'none'}; boards: ${agent.boards.join(', ') || 'none'}`
      : groups.join(', ') || '-',
  ]);
  print(table(['NAME', 'SLACK', 'TELEGRAM', 'GROUPS'], rows, outputColumns()).lines);
}

function exists({ json }: Invocation, name: string): never {
  if (json) printJson({ status: 'exists' });
  throw new Refusal(`The name ${name} is taken. Nothing has changed.`, [
    '"handraise people update" changes groups and accounts, and "handraise people replace-token" makes a new link.',
  ]);
}

function notFound({ json }: Invocation, name: string, why?: string): never {
  if (json) printJson({ status: 'notFound' });
  throw new Refusal(why ?? `Nobody has the name ${name}. "handraise people" lists them.`);
}
