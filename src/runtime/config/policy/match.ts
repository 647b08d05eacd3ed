// Reading a checked rule. It is apart from the schema, so that an agent's hook can judge a call without zod.
import type { Effect, Rule } from './rule.js';
import { isAssignment, plainWords, readShellLine } from './shell-parser.js';

export function effectOf(rule: Rule): { effect: Effect; tool: string } {
  if (rule.deny !== undefined) return { effect: 'deny', tool: rule.deny };
  if (rule.ask !== undefined) return { effect: 'ask', tool: rule.ask };
  return { effect: 'allow', tool: rule.allow };
}

/** The words of a rule's `command`, unless it is more than one plain command. */
export function commandWords(command: string): string[] | undefined {
  const words = plainWords(readShellLine(command.trim()));
  return words?.[0] && !isAssignment(words[0]) ? words : undefined;
}

/** On one line, as it could be written in the config file. */
export function quoteRule(rule: Rule): string {
  const { effect, tool } = effectOf(rule);
  const fields = Object.entries({
    [effect]: tool,
    session: rule.session,
    command: rule.command,
    input: rule.input,
  })
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  return `{ ${fields.join(', ')} }`;
}

/** Whether a rule applies. `maybe` stops an allow, and turns a deny into a question for a human. */
export type Match = 'yes' | 'maybe' | 'no';

export function anyOf(matches: Match[]): Match {
  if (matches.includes('yes')) return 'yes';
  return matches.includes('maybe') ? 'maybe' : 'no';
}

export function allOf(matches: Match[]): Match {
  if (matches.includes('no')) return 'no';
  return matches.includes('maybe') ? 'maybe' : 'yes';
}

export function field(input: unknown, name: string): unknown {
  if (typeof input !== 'object' || input === null || !Object.hasOwn(input, name)) return undefined;
  return Reflect.get(input, name);
}
