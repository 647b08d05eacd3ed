// One path or option can be written in many ways. So a word is turned into keys, once, and a rule's word meets
// an argument wherever they share a key. That also keeps a long line from being read again for each rule.
import { posix } from 'node:path';

export interface Spellings {
  /** A key that is sure on both sides shows the same path or option. */
  sure: string[];
  /** Any other shared key shows that it may be, depending on the program or the working folder. */
  possible: string[];
}

/** An argument whose text is not known could be any path. */
export const ANY_PATH = 'any path';

/** A short option is most often the long one's initial. These common ones have another letter, or none. */
const SHORT_FORMS = new Map([
  ['amend', ''],
  ['dry-run', 'n'],
  ['extract', 'x'],
  ['insecure', 'k'],
  ['privileged', ''],
  ['request', 'x'],
  ['set-upstream', 'u'],
  ['upload-file', 't'],
]);

/** Arguments that do the work of an option or a number, without looking like it. */
const STAND_INS: [RegExp, string[]][] = [
  [/^\+./, ['--force', '-f']],
  [/^:./, ['--delete', '-d']],
  [/^(?:-kill|(?:-|--signal=)?(?:9|KILL|SIGKILL|sigkill))$/, ['-9']],
  [/^(?:0777|(?:a|ugo)[+=]rwx)$/, ['name 777']],
  [/^\/(?:root|(?:home|Users)\/[^/]+)\/?$/, ['name ~']],
];

const TAKE_DASHLESS_OPTIONS = new Set(['ar', 'jar', 'ps', 'tar']);
/** How many flags may come before a value in one word, as `-sX` does in `-sXPOST`. */
const MOST_BUNDLED_FLAGS = 8;

const isOption = (text: string) => /^-./.test(text);
const lettersOf = (text: string) => /^-([a-zA-Z]+)/.exec(text)?.[1]?.split('') ?? [];
const shortFormOf = (name: string) => SHORT_FORMS.get(name) ?? name.charAt(0).toLowerCase();
const pathKey = (text: string) => `path ${posix.normalize(text).replace(/(?<=.)\/$/s, '')}`;

/** The names in a path, in lower case for macOS. A value such as `if=.env` or `HEAD:.env` holds a path too. */
function namesIn(text: string): string[] {
  const names = text.toLowerCase().split(/[/=:@,]/);
  return names.filter((name) => !/^\.{0,2}$/.test(name)).map((name) => `name ${name}`);
}

/** The key of the file or folder that a path ends in. */
export const lastNameOf = (text: string): string[] => namesIn(posix.normalize(text)).slice(-1);

/** What an argument of a command is, and what it may be. */
export function spellingsOf(text: string): Spellings {
  const names = namesIn(text);
  const possible = [...names, ...STAND_INS.flatMap(([form, keys]) => (form.test(text) ? keys : []))];
  if (!isOption(text)) {
    if (text !== '' && lastNameOf(text).length === 0) possible.push('nameless folder');
    if (/^(?:\/|\.\.)/.test(text)) possible.push('from outside');
    return { sure: [text && pathKey(text)], possible };
  }
  const [option = text] = text.split('=', 1);
  if (text.startsWith('--'))
    return { sure: [text, option], possible: [...possible, `long ${shortFormOf(option.slice(2))}`] };

  // In `-ni.bak` and `-ofile.txt` a value follows, and only the program knows where it begins.
  const flags = [...new Set(lettersOf(text))].map((letter) => `-${letter}`);
  const isAllFlags = /^-[a-zA-Z]+$/.test(text);
  const values = lettersOf(text)
    .slice(0, MOST_BUNDLED_FLAGS)
    .flatMap((_, index) => namesIn(text.slice(index + 2)));
  return {
    sure: [text, option, ...(isAllFlags ? flags : flags.slice(0, 1))],
    possible: [...possible, ...flags, ...values],
  };
}

/** The options that an argument may stand for if it comes first, as in `tar xf`. */
export const dashlessOptions = (program: string, text: string): string[] =>
  TAKE_DASHLESS_OPTIONS.has(program) ? lettersOf(`-${text}`).map((letter) => `-${letter}`) : [];

/** What a command must have to have a rule's word: some spelling of each item. */
export function wantedBy(word: string): Spellings[] {
  if (!isOption(word)) return [{ sure: [word && pathKey(word)], possible: pathsLike(word) }];
  const [, option = word, value] =
    /^(--[^=]+)=(.+)$/s.exec(word) ?? /^(-[a-zA-Z])=?([^a-zA-Z].*)$/s.exec(word) ?? [];
  if (value !== undefined)
    return [optionsLike(option), pathsLike(value)].map((possible) => ({ sure: [word], possible }));

  const letters = /^-[a-zA-Z]+$/.test(word) ? lettersOf(word) : [];
  // `-rf` is also `-fr`, `-r -f` and `-rfv`. A longer word is more likely one option, such as find's `-delete`.
  const isBundle = letters.length <= 3;
  if (letters.length === 0 || (!isBundle && new Set(letters).size < letters.length))
    return [{ sure: [word], possible: optionsLike(word) }];
  return letters.map((letter) => ({
    sure: [isBundle ? `-${letter}` : word],
    possible: [...optionsLike(`-${letter}`), `-${word}`],
  }));
}

/** The working folder is unknown, so any path with the same last name may lead to it, or into it. */
function pathsLike(word: string): string[] {
  const name = lastNameOf(word);
  if (posix.isAbsolute(word)) return [ANY_PATH, ...name, 'nameless folder'];
  return [ANY_PATH, ...(name.length > 0 ? name : ['nameless folder', 'from outside'])];
}

function optionsLike(option: string): string[] {
  if (/^-[a-zA-Z]$/.test(option))
    return [option, `long ${option.charAt(1).toLowerCase()}`, ...(/r/i.test(option) ? ['-r', '-R'] : [])];
  // Programs in Go take one dash or two.
  if (!option.startsWith('--')) return [`-${option}`];
  const name = option.slice(2);
  const letter = shortFormOf(name);
  // GNU programs and git take any start of a long option.
  const starts = name.split('').map((_, index) => `--${name.slice(0, index + 1)}`);
  return [...starts, `-${name}`, ...(letter ? [`-${letter}`, `-${letter.toUpperCase()}`] : [])];
}
