import { programName, type Command, type Part } from './command.js';
import { anyOf, type Match } from './match.js';

/** For an allow: one simple command, which begins with exactly these words. */
export function beginsWith({ plain }: Command, pattern: string[]): Match {
  return plain && pattern.every((word, index) => plain[index] === word) ? 'yes' : 'no';
}

/** For a deny or an ask: some part runs the pattern's program, with its other words in any order. */
export function runsAnywhere({ parts, complete }: Command, pattern: string[]): Match {
  return anyOf([complete ? 'no' : 'maybe', ...parts.map((part) => runsIn(part, pattern))]);
}

function runsIn({ words, starts }: Part, [name = '', ...wanted]: string[]): Match {
  const program = programName(name);
  const texts = words.map((word) => word.text);

  const start = starts.find((index) => programName(texts[index] ?? '') === program);
  if (start !== undefined && hasAll(texts.slice(start + 1), wanted)) return 'yes';
  if (starts.some((index) => !words[index]?.literal)) return 'maybe';

  // As arguments of `ssh` or `python -c` the words would run, and as those of `echo` they would not.
  const pieces = texts.flatMap((text) => text.split(/[\s;&|()<>[\],'"`=!]+/));
  if (pieces.some((piece) => programName(piece) === program) && hasAll([...texts, ...pieces], wanted)) {
    return 'maybe';
  }
  const named = texts.findIndex((text) => programName(text) === program);
  return named !== -1 && words.slice(named).some((word) => !word.literal) ? 'maybe' : 'no';
}

function hasAll(given: string[], wanted: string[]): boolean {
  return wanted.every((word) => given.some((text) => isSameWord(text, word)) || hasFlags(given, word));
}

function isSameWord(text: string, word: string): boolean {
  return text === word || (word.startsWith('--') && text.startsWith(`${word}=`));
}

/** `-rf` is also `-fr`, `-r -f` and `-rfv`. A longer word, such as find's `-delete`, is one option. */
function hasFlags(given: string[], word: string): boolean {
  if (!/^-[a-zA-Z]{1,3}$/.test(word)) return false;
  const flags = given.filter((text) => /^-[a-zA-Z]+$/.test(text)).join('');
  return word.split('').every((letter) => flags.includes(letter));
}
