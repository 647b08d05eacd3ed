import { isAssignment, readShellLine, type ShellLine, type Word } from './shell-parser.js';

/** What an `input.command` would run, as far as its text shows. */
export interface Command {
  /** Its commands, if it is a plain list of them that writes no file and expands nothing but globs. */
  list?: Word[][];
  /** Every simple command in it, including those handed to `sh -c` or `eval`. */
  parts: Part[];
  redirections: ShellLine['redirections'];
  /** False if it might run something that `parts` lacks. */
  complete: boolean;
}

export interface Part {
  words: Word[];
  /** The positions of the words that may name a program to run. */
  starts: number[];
}

const LENGTH_MAX = 128 * 1024;
const NESTING_MAX = 4;

export const names = (list: string) => new Set(list.split(' '));
export const KEYWORDS = names('! { if then elif else while until do');
export const SHELLS = names('sh bash dash ash ksh zsh fish su');
/** Programs that run another. Each has options of its own, so any later word may be the one that it runs. */
export const WRAPPERS = names(
  'builtin busybox caffeinate chroot command coproc doas env exec flock function ionice nice nohup npx ' +
    'setsid stdbuf strace sudo time timeout watch xargs',
);
const FIND_ACTIONS = names('-exec -execdir -ok -okdir');
/** These change what later text means, or have a syntax of their own. */
const OPAQUE = names('alias case eval trap');
const UNKNOWN_WORD: Word = { text: '$_', literal: false };

/** Reads a shell line or an argv array. Anything else, or anything too long, is incomplete. */
export function readCommand(value: unknown): Command {
  if (typeof value === 'string' && value.length <= LENGTH_MAX) {
    const line = readShellLine(value);
    const command: Command = { list: listOf(line), parts: [], redirections: [], complete: true };
    addLine(command, line, 0);
    return command;
  }
  if (isArgv(value) && value.reduce((length, word) => length + word.length + 1, 0) <= LENGTH_MAX) {
    const words = value.map((text) => ({ text, literal: true }));
    const command: Command = { list: [words], parts: [], redirections: [], complete: true };
    addPart(command, words, 0);
    return command;
  }
  return { parts: [], redirections: [], complete: false };
}

/** A program's name without its folder, and in lower case, since macOS runs `git` for `GIT`. */
export function programName(text: string): string {
  return text.slice(text.lastIndexOf('/') + 1).toLowerCase();
}

/** A redirection between the streams, or to `/dev/null`, neither reads nor writes a file. */
export function isHarmless({ operator, target }: ShellLine['redirections'][number]): boolean {
  if (!target.literal) return false;
  if (/^[12]?>&$/.test(operator)) return /^[12]$/.test(target.text);
  return /^(?:[12&]?>>?|0?<)$/.test(operator) && target.text === '/dev/null';
}

function listOf({ commands, redirections, isList, complete }: ShellLine): Word[][] | undefined {
  const isPlain = commands.every((words) => words.every(({ literal, isGlob }) => literal || isGlob));
  return isList && complete && isPlain && commands.length > 0 && redirections.every(isHarmless)
    ? commands
    : undefined;
}

function isArgv(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((word) => typeof word === 'string');
}

function addPart(command: Command, words: Word[], depth: number): void {
  const starts = findStarts(words);
  const programs = starts.map((start) => programName(words[start]?.text ?? ''));
  const argumentsOf = (isWanted: (program: string) => boolean) => {
    const start = starts[programs.findIndex(isWanted)];
    return start === undefined ? undefined : words.slice(start + 1);
  };

  command.parts.push({ words: programs.includes('xargs') ? [...words, UNKNOWN_WORD] : words, starts });
  if (programs.some((program) => OPAQUE.has(program))) command.complete = false;

  const evaluated = argumentsOf((program) => program === 'eval');
  const shellArguments = argumentsOf((program) => SHELLS.has(program));
  if (evaluated) addScript(command, evaluated.map((word) => word.text).join(' '), depth + 1);
  else if (shellArguments) addShellCall(command, shellArguments, depth + 1);
}

function findStarts(words: Word[]): number[] {
  const first = words.findIndex(({ text }) => !KEYWORDS.has(text) && !isAssignment(text));
  const program = programName(words[first]?.text ?? '');
  const action = program === 'find' ? words.findIndex(({ text }) => FIND_ACTIONS.has(text)) : -1;
  const runs = (index: number) =>
    WRAPPERS.has(program) ? index >= first : index === first || (action !== -1 && index > action);
  return [...words.keys()].filter(runs);
}

function addShellCall(command: Command, words: Word[], depth: number): void {
  const flag = words.findIndex(({ text }) => /^-[a-zA-Z]+$/.test(text) && text.includes('c'));
  if (flag === -1) {
    // A script file is a program like any other. Without one, the commands come from standard input.
    const [script] = words;
    if (!script?.literal || /^[-+]|^\/(dev|proc)\//.test(script.text)) command.complete = false;
    return;
  }
  const scripts = words.slice(flag + 1);
  if (scripts.length === 0 || !words.every((word) => word.literal)) command.complete = false;
  for (const { text } of scripts) addScript(command, text, depth);
}

function addScript(command: Command, script: string, depth: number): void {
  if (depth <= NESTING_MAX) addLine(command, readShellLine(script), depth);
  else command.complete = false;
}

function addLine(command: Command, { commands, redirections, complete }: ShellLine, depth: number): void {
  if (!complete) command.complete = false;
  for (const redirection of redirections) command.redirections.push(redirection);
  for (const words of commands) addPart(command, words, depth);
}
