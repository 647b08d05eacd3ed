import * as z from 'zod';
import type { Policy } from '../../internal.js';

type Judgement = ReturnType<Policy['judge']>;

/** What a framework knows about a call that its name and input do not tell the rules. */
export interface CallReading {
  /** The tool's name without its namespace. */
  bareName?: string;
  /** The input as the tool will get it, if the tool parses it only after the guard. */
  parse?: (input: unknown) => unknown;
  /** The steps of a call that takes several, each as a rule would name it. By default, its `commands`. */
  parts?: (input: unknown) => unknown[];
  /** The prompt of the approved call that this one only carries on. */
  continues?: string;
}

/** The rules, as they apply to one call. The part that they treat most strictly decides. */
export function policyFor(
  { bareName, parse, parts = commandsOf, continues }: CallReading,
  policy: Policy,
): Policy {
  function judge(tool: string, input: unknown): Judgement {
    const judgements = parts(input).map((part) => policy.judge(tool, part, { tool: bareName }));
    try {
      const inputs = parse ? parts(jsonFormOf(parse(input))) : [];
      if (parse) judgements.push(policy.judge(tool, parts(input)[0], { tool: bareName, inputs }));
    } catch {
      judgements.push({ effect: 'ask', doubtful: true });
    }
    const strictest = judgements.reduce((one, other) => (strictness(other) > strictness(one) ? other : one));
    return continues === undefined || strictest.effect === 'deny'
      ? strictest
      : { effect: 'allow', reason: `It carries on call ${continues}, which was approved.` };
  }
  return { ...policy, judge };
}

function strictness(judgement: Judgement): number {
  if (judgement.effect === 'ask') return judgement.doubtful ? 2 : 1;
  return judgement.effect === 'deny' ? 3 : 0;
}

const shellAction = z.looseObject({ commands: z.array(z.string()).min(1), command: z.never().optional() });

/** OpenAI's shell takes a list of commands. Joined, a quote in one could hide the next from the rules. */
export function commandsOf(input: unknown): unknown[] {
  const action = shellAction.safeParse(input).data;
  return action?.commands.map((command) => ({ ...action, command })) ?? [input];
}

/**
 * Input that a schema has parsed may hold a `Date` or an `undefined`. This is its JSON form. What has none,
 * such as a `Map`, stays as it is, for the guard to refuse by its path.
 */
export function jsonFormOf(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Date || value instanceof URL) return value.toJSON();
  if (Array.isArray(value)) return value.map(jsonFormOf);
  if (Object.getPrototypeOf(value) !== Object.prototype) return value;
  const fields = Object.entries(value).filter(([, field]) => field !== undefined);
  return Object.fromEntries(fields.map(([name, field]) => [name, jsonFormOf(field)]));
}
