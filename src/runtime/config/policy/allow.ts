// What allows cover. They are read narrowly, so that a mistake costs a question and no more.
import { posix } from 'node:path';
import { isHarmless, names, type Command } from './command.js';
import { field } from './match.js';
import {
  FOLDER_FIELDS,
  foldersAfter,
  pathFrom,
  pathsIn,
  pathsInWord,
  settingsIn,
  startingFolder,
  withinProject,
  type Place,
} from './place.js';
import type { Word } from './shell-parser.js';
import { sandboxFlagsOf } from './shell-tools.js';

/** An allow rule, or a prefix that a human has granted. */
export interface Allow {
  /** What a reason calls it. */
  name: string;
  /** The words that a command must begin with. Without them, it covers the whole call. */
  words?: readonly string[];
  fields: ReadonlyMap<string, (value: unknown, place?: Place) => boolean>;
  /** Whether one of its patterns spells out this path, which lies outside the project. */
  namesPath(path: string, place: Place): boolean;
}

export interface AllowedCall {
  input: unknown;
  place?: Place | undefined;
  command(): Command | undefined;
}

/** Either the allows that together cover a call, or the first command of its line that none covers. */
export type Coverage = { by: Allow[] } | { by?: never; lacking?: Word[] };

type Folders = string[] | undefined;

/** After one of these, a later command's name may mean another program. */
export const CHANGE_THE_SHELL = names(
  '. alias builtin command declare enable eval exec export getopts hash let local mapfile read readarray ' +
    'readonly set shopt source trap typeset unset',
);

/** An allow of all that stays in the project. */
export const WITHIN_PROJECT: Allow = { name: '', fields: new Map(), namesPath: () => false };

export function coverageOf(allows: readonly Allow[], call: AllowedCall): Coverage {
  const whole = allows.find((allow) => !allow.words && coversWhole(allow, call));
  if (whole) return { by: [whole] };

  const list = call.command()?.list;
  if (!list) return {};
  const by = new Set<Allow>();
  let folders: Folders = [startingFolder(call.input, call.place)];
  for (const [index, words] of list.entries()) {
    const after = foldersAfter(folders, words);
    const isSpeltOut = (allow: Allow) => allow.words?.length === words.length;
    const mustBeSpeltOut = index < list.length - 1 && changesTheShell(words);
    const allow = allows.find(
      (one) =>
        one.words?.every((word, at) => words[at]?.literal && words[at].text === word) &&
        (!mustBeSpeltOut || isSpeltOut(one)) &&
        fitsFields(one, call, after) &&
        staysInside(one, call, folders, words.slice(one.words.length)),
    );
    if (!allow) return { lacking: words };
    by.add(allow);
    folders = after;
  }
  return { by: [...by] };
}

function changesTheShell([program, option]: Word[]): boolean {
  const name = program?.text ?? '';
  return CHANGE_THE_SHELL.has(name) || (name === 'printf' && option?.text.startsWith('-v') === true);
}

export function coversWhole(allow: Allow, call: AllowedCall): boolean {
  const looksAtLine = call.place?.isConfined || FOLDER_FIELDS.some((name) => allow.fields.has(name));
  const command = looksAtLine ? call.command() : undefined;
  const { parts = [], redirections = [], complete = true } = command ?? {};
  const folders = parts
    .flatMap(({ words, starts }) => starts.map((start) => words.slice(start)))
    .reduce<Folders>(foldersAfter, [startingFolder(call.input, call.place)]);
  const files = redirections.filter((one) => !isHarmless(one)).map(({ target }) => target);
  return (
    fitsFields(allow, call, folders) &&
    (complete || !call.place?.isConfined) &&
    staysInside(allow, call, folders, [...parts.flatMap(({ words }) => words), ...files])
  );
}

/** A folder that the allow names must hold wherever a `cd` has led, too. */
function fitsFields(allow: Allow, { input, place }: AllowedCall, folders: Folders): boolean {
  const entered = folders?.slice(1);
  for (const [name, fits] of allow.fields) {
    if (!fits(field(input, name), place)) return false;
    if (FOLDER_FIELDS.includes(name) && !entered?.every((folder) => fits(folder, place))) return false;
  }
  return !place?.isConfined || folders !== undefined;
}

/** `words` are those that the allow does not spell out itself. */
function staysInside(allow: Allow, { input, place }: AllowedCall, folders: Folders, words: Word[]): boolean {
  if (!place?.isConfined) return true;
  if (!folders || sandboxFlagsOf(input).some((flag) => !allow.fields.has(flag))) return false;

  const isCovered = (path: string) => {
    const relative = withinProject(place, path);
    return (relative !== undefined && !settingsIn(relative)) || allow.namesPath(path, place);
  };
  const leadsInside = (folder: string, path: string, isGlob?: boolean) =>
    !path.startsWith('~') && place.follow(pathFrom(folder, path), isGlob)?.every(isCovered);
  const wordStays = (folder: string, { text, literal, isGlob }: Word) =>
    (literal || isGlob) && pathsInWord(text).every((path) => leadsInside(folder, path, isGlob));
  return (
    // A tool may resolve `..` before or after it follows links.
    pathsIn(input).every((path) =>
      [path, posix.normalize(path)].every((one) => leadsInside(place.cwd, one)),
    ) && folders.every((folder) => leadsInside(folder, '.') && words.every((word) => wordStays(folder, word)))
  );
}
