import { posix } from 'node:path';
import { HandraiseError } from '../../../base/error.js';
import type { Allow, AllowedCall } from './allow.js';
import type { Approvers } from './approvers.js';
import { PIECE_ENDS, wantedCommand, type CommandSearch } from './command-search.js';
import { programName, type Command } from './command.js';
import { allOf, anyOf, commandWords, effectOf, field, quoteRule, type Match } from './match.js';
import { isPathField, PARENT_FOLDER, pathFrom, settingsIn, withinProject, type Place } from './place.js';
import type { Effect, FieldPattern, Rule } from './rule.js';
import { ANY_SHELL, isShellTool } from './shell-tools.js';

export interface Call extends AllowedCall {
  search(command: Command): CommandSearch;
}

/** A deny or an ask. It is read widely, so that a mistake costs a question and no more. */
interface Restriction {
  name: string;
  approvers?: Approvers | undefined;
  /** With `byWhatShows`, a line that is hard to read is in doubt only if the rule's words are in it. */
  applies(call: Call, byWhatShows?: boolean): Match;
}

export type CompiledRule = {
  namesTool: (tool: string) => boolean;
  namesSession: (session: string) => boolean;
} & (({ effect: 'allow' } & Allow) | ({ effect: Exclude<Effect, 'allow'> } & Restriction));

type FieldPatterns = typeof import('./field-pattern.js');

export async function compileRule(rule: Rule): Promise<CompiledRule> {
  const { effect, tool } = effectOf(rule);
  const words = rule.command === undefined ? undefined : commandWords(rule.command);
  if (rule.command !== undefined && !words)
    throw new HandraiseError('invalid_config', `Cannot read the command in ${quoteRule(rule)}.`);
  // Loaded late: a hook starts on every tool call, and most rules need no picomatch.
  const library = rule.input && (await import('./field-pattern.js'));
  const patterns = library
    ? Object.entries(rule.input ?? {}).map((entry) => [...entry, library] as const)
    : [];
  const common = {
    name: `the rule ${quoteRule(rule)}`,
    namesTool: toolPattern(tool),
    namesSession: namePattern(rule.session ?? '*'),
  };

  if (effect === 'allow') {
    const fields = new Map(patterns.map((pattern) => [pattern[0], allowedField(...pattern)]));
    const paths = patterns.map(([, pattern, { fitsWithin }]) => namedPath(pattern, fitsWithin(pattern)));
    const namesPath = (path: string, place: Place) => paths.some((isNamed) => isNamed(path, place));
    return { ...common, effect, words, fields, namesPath };
  }
  const conditions = [
    ...(words ? [restrictedCommand(words)] : []),
    ...patterns.map((one) => restrictedField(...one)),
  ];
  const applies: Restriction['applies'] = (call, byWhatShows) =>
    // An input that is text or a list has no fields to match, and yet could be the very command or path.
    conditions.length > 0 && (typeof call.input === 'string' || Array.isArray(call.input))
      ? 'maybe'
      : allOf(conditions.map((condition) => condition(call, byWhatShows)));
  return { ...common, effect, applies, approvers: rule.approvers };
}

const isRooted = (pattern: FieldPattern) => typeof pattern !== 'string' || /^\{?\//.test(pattern);

/** In a project, a relative pattern is matched with where a path leads, from the project's root. */
function allowedField(name: string, pattern: FieldPattern, { fitsWithin }: FieldPatterns) {
  const matches = fitsWithin(pattern);
  const fits = (value: unknown) => matches(value) === 'yes';
  const fitsIn = (place: Place, item: unknown): boolean => {
    const isPath = typeof item === 'string' && (isPathField(name) || /^[/~]/.test(item));
    if (!isPath) return fits(item);
    if (item === '' || item.startsWith('~') || PARENT_FOLDER.test(item)) return false;
    const [path] = place.follow(pathFrom(place.cwd, item)) ?? [];
    const relative = path === undefined ? undefined : withinProject(place, path);
    return relative === ''
      ? ['.', '**', './**'].some((whole) => whole === pattern)
      : relative !== undefined && fits(relative);
  };
  return (value: unknown, place?: Place): boolean => {
    if (!place || isRooted(pattern)) return fits(value);
    const items: unknown[] = Array.isArray(value) && value.length > 0 ? value : [value];
    return items.every((item) => fitsIn(place, item));
  };
}

/** An outside path is named by a pattern from the root, and settings in the project by one that has their name. */
function namedPath(pattern: FieldPattern, fits: (value: unknown) => Match): Allow['namesPath'] {
  return (path, place) => {
    const relative = withinProject(place, path);
    if (typeof pattern !== 'string') return false;
    if (relative !== undefined && settingsIn(pattern) !== settingsIn(relative)) return false;
    return fits(isRooted(pattern) ? path : relative) === 'yes';
  };
}

function restrictedCommand(words: string[]): Restriction['applies'] {
  const wanted = wantedCommand(words);
  const telling = words.filter((word) => !word.startsWith('-')).map(programName);
  return (call, byWhatShows) => {
    const command = call.command();
    if (!command) return 'no';
    const search = call.search(command);
    if (!byWhatShows) return search.runs(wanted);
    const text = String(field(call.input, 'command'));
    const pieces = new Set(text.split(PIECE_ENDS).map(programName));
    const hidesSome = !command.complete || /[$`]/.test(text);
    return hidesSome && telling.every((word) => pieces.has(word))
      ? search.runs(wanted)
      : search.shows(wanted);
  };
}

/** In a project, a path is also looked at as it is from the root, from the project, and behind any link. */
function restrictedField(
  name: string,
  pattern: FieldPattern,
  { mayMatch }: FieldPatterns,
): Restriction['applies'] {
  const matches = mayMatch(pattern);
  const spellingsIn = (place: Place, path: string) =>
    [posix.resolve(place.cwd, path), ...(place.follow(pathFrom(place.cwd, path)) ?? [])].flatMap((one) => [
      one,
      withinProject(place, one) || one,
    ]);
  return ({ input, place }) => {
    const value = field(input, name);
    const paths = place && isPathField(name) ? [value].flat().filter((item) => typeof item === 'string') : [];
    const spellings = place ? paths.flatMap((path) => spellingsIn(place, path)) : [];
    return anyOf([matches(value), spellings.some((one) => matches(one) === 'yes') ? 'yes' : 'no']);
  };
}

export function toolPattern(pattern: string): (tool: string) => boolean {
  return pattern === ANY_SHELL ? (tool) => tool === pattern || isShellTool(tool) : namePattern(pattern);
}

/** `*` stands for any run of characters. A name is no path, so dots and slashes are ordinary. */
export function namePattern(pattern: string): (name: string) => boolean {
  const [prefix = '', ...middle] = pattern.split('*');
  const suffix = middle.pop();
  if (suffix === undefined) return (name) => name === pattern;

  return (name) => {
    let at = prefix.length;
    for (const piece of middle) {
      const found = name.indexOf(piece, at);
      if (found === -1) return false;
      at = found + piece.length;
    }
    return name.startsWith(prefix) && name.endsWith(suffix) && at <= name.length - suffix.length;
  };
}
