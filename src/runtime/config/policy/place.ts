// Where a coding agent's call is made, and which paths the call reaches from there.
import { posix } from 'node:path';
import { field } from './match.js';
import type { Word } from './shell-parser.js';

export interface Place {
  /** The root of the checkout, or else the folder that the agent was started in. It has no links in it. */
  project: string;
  /** The main checkout, which is the same for all its worktrees. */
  repository: string;
  cwd: string;
  /** The agent has asked by itself, so an allow covers what leaves the project or the sandbox only by naming it. */
  isConfined: boolean;
  /** Where an absolute path leads once links are followed, or all that a glob may lead to. Nothing if unknown. */
  follow(path: string, isGlob?: boolean): string[] | undefined;
}

export const PARENT_FOLDER = /(?:^|[/\\])\.\.(?:[/\\]|$)/;

/** The fields that say in which folder a command runs. Each is relative to the one before. */
export const FOLDER_FIELDS = ['_cwd', 'cwd', 'workdir', 'dir_path'];

/** Whoever writes these decides what runs later, and with which permissions, so they count as outside. */
const SETTINGS =
  /(?:^|\/)(\.(?:git|claude|codex|gemini|opencode|handraise|(?:claude|mcp)\.json)|opencode\.jsonc?)(?=\/|$)/i;

/** `file_path`, `filePath`, `paths` or `workdir`, and not `profile` or `direction`. */
const PATH_FIELD =
  /(?:^|_|[a-z](?=[A-Z])|^work)(?:[Pp]ath|[Ff]ile(?:name|path)?|[Dd]ir(?:ectory)?|[Ff]older|[Cc]wd)s?$/;
const TEXT_FIELD = /^(?:command|content|description|patch|patchText|(?:old|new)_?(?:string|source))$/i;
/** Any tool may call its path `source` or `target`. So one line that a system could open is taken for one. */
const MAY_BE_PATH = /^(?=[.~]|.*\/|opencode\.json).{1,4096}$/;
const WEB_ADDRESS = /^(?!file:)[a-z][\w+.-]+:\/\/[^/]/i;
const MOST_FOLDERS = 16;

export const isPathField = (name: string): boolean => PATH_FIELD.test(name);

/** Not normalised: where `link/..` leads depends on the link. */
export const pathFrom = (folder: string, path: string): string =>
  posix.isAbsolute(path) ? path : `${folder}/${path}`;

/** The path from the project's root, or nothing if it lies outside. */
export function withinProject({ project }: Place, path: string): string | undefined {
  const relative = posix.relative(project, path);
  return PARENT_FOLDER.test(relative) ? undefined : relative;
}

/** The name of the agent's or git's settings that a path or a pattern leads into. */
export const settingsIn = (path: string): string | undefined => SETTINGS.exec(path)?.[1];

/** With `..` in it, a program that opens it as a file could get anywhere. */
const isWebAddress = (text: string) => WEB_ADDRESS.test(text) && !PARENT_FOLDER.test(text);

/** One that cannot be read could lead anywhere. */
function pathOfFileUrl(text: string): string[] {
  try {
    return /^file:/i.test(text) ? [decodeURIComponent(new URL(text).pathname)] : [];
  } catch {
    return ['/'];
  }
}

/** The texts in an input that name a file or a folder, at any depth. */
export function pathsIn(value: unknown, name = ''): string[] {
  if (typeof value === 'string') {
    const mayBePath = !TEXT_FIELD.test(name) && MAY_BE_PATH.test(value) && !isWebAddress(value);
    return isPathField(name) || mayBePath ? [value, ...pathOfFileUrl(value)] : [];
  }
  if (Array.isArray(value)) return value.flatMap((item) => pathsIn(item, name));
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) => pathsIn(item, key));
}

/** Each path that an argument may hold, as in `--out=/tmp/x`, `-o../x`, `@../x` or `file:///etc`. */
export function pathsInWord(text: string): string[] {
  if (isWebAddress(text)) return [];
  const values = text.split(/[=:,@]/);
  const afterFlags = /^-[a-zA-Z]/.test(text) ? [text.slice(2), text.replace(/^-[a-zA-Z]+/, '')] : [];
  return [...new Set([text, ...values, ...afterFlags, ...pathOfFileUrl(text)])].filter(
    (path) => path !== '' && path !== '/dev/null',
  );
}

/** The folder in which the call's command starts. */
export function startingFolder(input: unknown, place: Place | undefined): string {
  return FOLDER_FIELDS.map((name) => field(input, name))
    .filter((folder) => typeof folder === 'string')
    .reduce(pathFrom, place?.cwd ?? '.');
}

/**
 * The folders that a line may be in after this command, given those that it may have been in. A `cd` can fail, or
 * end with its pipe, so the earlier ones stay. Nothing means that it could be anywhere.
 */
export function foldersAfter(
  folders: string[] | undefined,
  [program, ...rest]: Word[],
): string[] | undefined {
  if (!folders || !['cd', 'pushd', 'popd'].includes(program?.text ?? '')) return folders;
  const [target] = rest;
  if (rest.length !== 1 || !target?.literal || /^[-+]/.test(target.text)) return undefined;
  const all = new Set([...folders, ...folders.map((from) => posix.normalize(pathFrom(from, target.text)))]);
  return all.size > MOST_FOLDERS ? undefined : [...all];
}
