import { HandraiseError } from '../../../base/error.js';
import { CommandSearch, wantedCommand } from './command-search.js';
import { beginsWith, readCommand, type Command } from './command.js';
import {
  allOf,
  anyOf,
  commandWords,
  effectOf,
  quoteRule,
  type Effect,
  type Match,
  type Rule,
} from './rule.js';

export type Judgement =
  /** `reason` is a sentence that quotes the rule. */
  | { effect: 'allow' | 'deny'; reason: string }
  /** `doubtful`: a deny rule might apply, but the input could not be read well enough to tell. */
  | { effect: 'ask'; doubtful: boolean };

/** What else a framework knows a call as. */
interface Aliases {
  /** The tool's name without its namespace. Every rule may use it. */
  tool?: string | undefined;
  /** The input as the tool will parse it. A deny or an ask looks at these too, and an allow does not. */
  inputs?: readonly unknown[];
}

export interface Policy {
  /** Deny beats ask beats allow, whatever their order, and the default is ask. Never throws. */
  judge(tool: string, input: unknown, aliases?: Aliases): Judgement;
}

interface Call {
  input: unknown;
  /** Read at most once, however many rules look at it. */
  command(): Command | undefined;
  search(command: Command): CommandSearch;
}

type Condition = (call: Call) => Match;

interface CompiledRule {
  effect: Effect;
  quoted: string;
  namesTool: (tool: string) => boolean;
  conditions: Condition[];
}

/** Takes rules that have passed `ruleSchema`. */
export async function loadPolicy(rules: Rule[]): Promise<Policy> {
  const compiled = await Promise.all(rules.map(compile));
  return {
    judge(tool, input, { tool: alias, inputs = [] } = {}) {
      try {
        return applyRules(
          compiled.filter((rule) => rule.namesTool(tool) || (alias !== undefined && rule.namesTool(alias))),
          callWith(input),
          inputs.map(callWith),
        );
      } catch {
        // The input is the caller's own object, and a getter on it can throw.
        return { effect: 'ask', doubtful: true };
      }
    },
  };
}

/** The reason, if a deny rule applies. None applies to a request that names no tool. */
export function denialOf(policy: Policy, tool: string | undefined, input: unknown): string | undefined {
  const judgement = tool === undefined ? undefined : policy.judge(tool, input);
  return judgement?.effect === 'deny' ? judgement.reason : undefined;
}

export function denyRulesFor(tool: string, rules: readonly Rule[]): Rule[] {
  return rules.filter(({ deny }) => deny !== undefined && toolPattern(deny)(tool));
}

function callWith(input: unknown): Call {
  let command: Command | undefined;
  let search: CommandSearch | undefined;
  return {
    input,
    command() {
      const value = field(input, 'command') ?? undefined;
      return value === undefined ? undefined : (command ??= readCommand(value));
    },
    search: (read) => (search ??= new CommandSearch(read)),
  };
}

function applyRules(rules: CompiledRule[], call: Call, aliases: Call[]): Judgement {
  const matches = rules.map(({ effect, conditions }) => {
    const calls = effect === 'allow' ? [call] : [call, ...aliases];
    return anyOf(calls.map((each) => allOf(conditions.map((condition) => condition(each)))));
  });
  const find = (effect: Effect, match: Match) =>
    rules.find((rule, index) => rule.effect === effect && matches[index] === match);

  const denying = find('deny', 'yes');
  if (denying) return { effect: 'deny', reason: `Denied by the rule ${denying.quoted}.` };
  if (find('deny', 'maybe')) return { effect: 'ask', doubtful: true };

  const allowing = find('allow', 'yes');
  if (!allowing || find('ask', 'yes') || find('ask', 'maybe')) return { effect: 'ask', doubtful: false };
  return { effect: 'allow', reason: `Allowed by the rule ${allowing.quoted}.` };
}

/** An allow is read narrowly and the others widely, so that a mistake costs a question and no more. */
async function compile(rule: Rule): Promise<CompiledRule> {
  const { effect, tool } = effectOf(rule);
  const conditions: Condition[] = [];

  if (rule.command !== undefined) {
    const words = commandWords(rule.command);
    if (!words) throw new HandraiseError('invalid_config', `Cannot read the command in ${quoteRule(rule)}.`);
    const wanted = wantedCommand(words);
    conditions.push((call) => {
      const command = call.command();
      if (!command) return 'no';
      return effect === 'allow' ? beginsWith(command, words) : call.search(command).runs(wanted);
    });
  }
  for (const [name, pattern] of Object.entries(rule.input ?? {})) {
    // Loaded late: a hook starts the command line on every tool call, and most rules need no picomatch.
    const { fitsWithin, mayMatch } = await import('./field-pattern.js');
    const matches = effect === 'allow' ? fitsWithin(pattern) : mayMatch(pattern);
    conditions.push(({ input }) => matches(field(input, name)));
  }

  return {
    effect,
    quoted: quoteRule(rule),
    namesTool: toolPattern(tool),
    conditions: conditions.map(onFields),
  };
}

/** An input that is text or a list has no fields to match, and yet could be the very command or path. */
function onFields(condition: Condition): Condition {
  return (call) => (typeof call.input === 'string' || Array.isArray(call.input) ? 'maybe' : condition(call));
}

function field(input: unknown, name: string): unknown {
  if (typeof input !== 'object' || input === null || !Object.hasOwn(input, name)) return undefined;
  return Reflect.get(input, name);
}

/** `*` stands for any run of characters. A tool name is no path, so dots and slashes are ordinary. */
function toolPattern(pattern: string): (tool: string) => boolean {
  const [prefix = '', ...middle] = pattern.split('*');
  const suffix = middle.pop();
  if (suffix === undefined) return (tool) => tool === pattern;

  return (tool) => {
    let at = prefix.length;
    for (const piece of middle) {
      const found = tool.indexOf(piece, at);
      if (found === -1) return false;
      at = found + piece.length;
    }
    return tool.startsWith(prefix) && tool.endsWith(suffix) && at <= tool.length - suffix.length;
  };
}
