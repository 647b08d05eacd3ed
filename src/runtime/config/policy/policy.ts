import type { CommandPrefix } from '../../../machines/grant/machine.js';
import { coverageOf, coversWhole, WITHIN_PROJECT, type Allow } from './allow.js';
import type { Approvers } from './approvers.js';
import { CommandSearch } from './command-search.js';
import { readCommand, type Command } from './command.js';
import { compileRule, toolPattern, type Call, type CompiledRule } from './compile-rule.js';
import { anyOf, effectOf, field, type Match } from './match.js';
import type { Place } from './place.js';
import type { PolicyCall } from './policy-function.js';
import { prefixOf } from './prefix.js';
import type { Rule } from './rule.js';
import { isShellTool, sandboxFlagsOf } from './shell-tools.js';

export type Judgement =
  /** `reason` is a sentence that quotes the rule. */
  | { effect: 'allow' | 'deny'; reason: string }
  | {
      effect: 'ask';
      /** A deny rule might apply, but the input could not be read well enough to tell. */
      doubtful: boolean;
      /** Each of these must approve it. */
      approvers?: readonly Approvers[] | undefined;
      /** Of a call with a place: the deny rule in doubt, if the call looks like what that names. */
      resembles?: string;
      /** Of a confined call: it may leave the project or the sandbox. */
      leaves?: true;
      /** Of a call with a place: what a human could grant, to cover the first command that nothing allows. */
      offer?: CommandPrefix;
    };

/** What else is known of a call. */
export interface CallFacts {
  session: string;
  requester?: string | undefined;
  /** The tool's name without its namespace. Every rule may use it. */
  tool?: string | undefined;
  /** The input as the tool will parse it. A deny or an ask looks at these too, and an allow does not. */
  inputs?: readonly unknown[];
  place?: Place | undefined;
  /** The prefixes that are granted in the place. Each joins the allow rules, under its `name`. */
  granted?: readonly (CommandPrefix & { name: string })[] | undefined;
}

export interface Policy {
  /** Deny beats ask beats allow, whatever their order, and the default is ask. Never throws. */
  judge(tool: string, input: unknown, facts: CallFacts): Judgement;
  /** The host's function has a say, so no other process can judge as this one does. */
  hasFunction?: boolean;
}

/** The host's policy function, made safe to call. It gives nothing where it has nothing to say. */
export type HostJudge = (call: PolicyCall) => Judgement | undefined;

/** Takes rules that have passed `ruleSchema`. */
export async function loadPolicy(rules: Rule[], host?: HostJudge): Promise<Policy> {
  const compiled = await Promise.all(rules.map(compileRule));
  return {
    hasFunction: host !== undefined,
    judge(tool, input, { session, requester, tool: alias, inputs = [], place, granted = [] }) {
      try {
        const named = compiled.filter(
          ({ namesTool, namesSession }) =>
            (namesTool(tool) || (alias !== undefined && namesTool(alias))) && namesSession(session),
        );
        if (named.length === 0 && !host && !place) return { effect: 'ask', doubtful: false };
        const call = callWith(input, place);
        const restriction = restrict(named, [call, ...inputs.map((one) => callWith(one, place))]);
        if (restriction?.effect === 'deny') return restriction;
        const [said, ...ofParsed] = host
          ? [input, ...inputs].map((one) => host({ tool, input: one, session, requester }))
          : [];
        const [first, ...rest] = [
          restriction,
          said,
          ...ofParsed.filter((one) => one?.effect !== 'allow'),
        ].filter((one) => one !== undefined);
        const judgement = first
          ? rest.reduce(stricter, first)
          : allow(named, granted, call, isShellTool(tool));
        const leaves = judgement.effect === 'ask' && place?.isConfined && !coversWhole(WITHIN_PROJECT, call);
        return leaves ? { ...judgement, leaves: true } : judgement;
      } catch {
        // The input is the caller's own object, and a getter on it can throw.
        return { effect: 'ask', doubtful: true };
      }
    },
  };
}

/** The one that allows less. Where both ask, the approvers of both are needed. */
export function stricter(one: Judgement, other: Judgement): Judgement {
  const strictest = strictness(other) > strictness(one) ? other : one;
  if (one.effect !== 'ask' || other.effect !== 'ask' || strictest.effect !== 'ask') return strictest;
  const approvers = [...(one.approvers ?? []), ...(other.approvers ?? [])];
  return approvers.length > 0 ? { ...strictest, approvers } : strictest;
}

function strictness(judgement: Judgement): number {
  if (judgement.effect === 'ask') return judgement.doubtful ? 2 : 1;
  return judgement.effect === 'deny' ? 3 : 0;
}

/** It denies, or demands approvers. Neither one person's edit nor an agent's own settings may get past it. */
export const isBinding = ({ deny, approvers }: Rule): boolean => (deny ?? approvers) !== undefined;

export function rulesAgainstEdits(tool: string, rules: readonly Rule[]): Rule[] {
  return rules.filter((rule) => isBinding(rule) && toolPattern(effectOf(rule).tool)(tool));
}

/** The command is read at most once, however many rules look at it. */
function callWith(input: unknown, place: Place | undefined): Call {
  let command: Command | undefined;
  let search: CommandSearch | undefined;
  return {
    input,
    place,
    command() {
      const value = field(input, 'command') ?? undefined;
      return value === undefined ? undefined : (command ??= readCommand(value));
    },
    search: (read) => (search ??= new CommandSearch(read)),
  };
}

/** Gives nothing if no deny or ask rule applies, or might. */
function restrict(rules: CompiledRule[], calls: Call[]): Judgement | undefined {
  const matches = rules
    .filter((rule) => rule.effect !== 'allow')
    .map((rule) => ({ rule, match: anyOf(calls.map((call) => rule.applies(call))) }));
  const denies = (wanted: Match) =>
    matches.filter(({ rule, match }) => rule.effect === 'deny' && match === wanted).map(({ rule }) => rule);

  const [denying] = denies('yes');
  if (denying) return { effect: 'deny', reason: `Denied by ${denying.name}.` };
  const doubts = denies('maybe');
  const resembled = doubts.find((rule) =>
    calls.some((call) => call.place && rule.applies(call, true) !== 'no'),
  );
  const possible = matches.filter(({ match }) => match !== 'no');
  if (possible.length === 0) return undefined;
  const approvers = possible.flatMap(({ rule }) => rule.approvers ?? []);
  return {
    effect: 'ask',
    doubtful: doubts.length > 0,
    ...(resembled && { resembles: resembled.name }),
    ...(approvers.length > 0 && { approvers }),
  };
}

function allow(
  rules: CompiledRule[],
  granted: NonNullable<CallFacts['granted']>,
  call: Call,
  isShell: boolean,
): Judgement {
  const { input, place } = call;
  // Some agents tell only a title, which is the model's own claim about the call.
  if (place && input === undefined) return { effect: 'ask', doubtful: false };
  const ruled = rules.filter((rule) => rule.effect === 'allow');
  const flags = sandboxFlagsOf(input);
  const allowOf = ({ name, words, unsandboxed }: CommandPrefix & { name: string }): Allow => ({
    ...WITHIN_PROJECT,
    name,
    words,
    fields: new Map(unsandboxed ? flags.map((flag) => [flag, () => true]) : []),
  });
  // A prefix is granted for its project alone, even where the rules are not confined to it.
  const confined = place ? { ...call, place: { ...place, isConfined: true } } : call;
  const allows = [...ruled, ...granted.map(allowOf)];

  let coverage = coverageOf(ruled, call);
  if (!coverage.by && place) coverage = coverageOf(allows, confined);
  if (coverage.by)
    return { effect: 'allow', reason: `Allowed by ${coverage.by.map(({ name }) => name).join(' and ')}.` };

  const words = place && isShell && coverage.lacking && prefixOf(coverage.lacking);
  if (!words) return { effect: 'ask', doubtful: false };
  const offer = { project: place.repository, words, ...(flags.length > 0 && { unsandboxed: true as const }) };
  // There is no point in an offer that would not have covered the command, as when that leaves the project.
  const withOffer = coverageOf([...allows, allowOf({ ...offer, name: '' })], confined);
  const wouldHelp = withOffer.by !== undefined || withOffer.lacking !== coverage.lacking;
  return { effect: 'ask', doubtful: false, ...(wouldHelp && { offer }) };
}
