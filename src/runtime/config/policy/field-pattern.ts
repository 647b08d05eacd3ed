import { posix } from 'node:path';
import picomatch from 'picomatch';
import { allOf, anyOf, type Match } from './match.js';
import { PARENT_FOLDER } from './place.js';
import type { FieldPattern } from './rule.js';

const LENGTH_MAX = 4096;
const LIST_LENGTH_MAX = 8192;
const BACKTRACKING_STEPS_MAX = 1e8;

/** For an allow: the value, or every item of a list, plainly fits the pattern. */
export function fitsWithin(pattern: FieldPattern): (value: unknown) => Match {
  const fits = typeof pattern === 'string' ? textFitsWithin(pattern) : () => 'no' as const;
  return (value) => {
    const items: unknown[] = Array.isArray(value) && value.length > 0 ? value : [value];
    if (isTooLong(items)) return 'maybe';
    return allOf(
      items.map((item) => (isNamedBy(pattern, item) ? 'yes' : typeof item === 'string' ? fits(item) : 'no')),
    );
  };
}

/** For a deny or an ask: the value, or some item of a list, is or could be what the pattern names. */
export function mayMatch(pattern: FieldPattern): (value: unknown) => Match {
  const matchText = typeof pattern === 'string' ? textMayMatch(pattern) : () => 'maybe' as const;
  const matchItem = (item: unknown): Match => {
    if (isNamedBy(pattern, item)) return 'yes';
    if (item === undefined || item === null) return pattern === null ? 'maybe' : 'no';
    if (pattern === null) return 'no';
    if (typeof item === 'string') return matchText(item);
    // A tool may well take 1 for true, or 80 for '80'.
    return typeof item === (typeof pattern === 'object' ? 'number' : typeof pattern) ? 'no' : 'maybe';
  };
  return (value) => {
    const items: unknown[] = Array.isArray(value) ? value : [value];
    return isTooLong(items) ? 'maybe' : anyOf(items.map(matchItem));
  };
}

function isNamedBy(pattern: FieldPattern, item: unknown): boolean {
  if (typeof pattern !== 'object' || pattern === null) return item === pattern;
  const { under = Infinity, atMost = Infinity, over = -Infinity, atLeast = -Infinity } = pattern;
  return typeof item === 'number' && item < under && item <= atMost && item > over && item >= atLeast;
}

function isTooLong(items: unknown[]): boolean {
  let length = items.length;
  for (const item of items) if (typeof item === 'string') length += item.length;
  return length > LIST_LENGTH_MAX;
}

function textFitsWithin(pattern: string): (text: string) => Match {
  const fits = glob(normalize(pattern), {});
  const mayBeginWithStar = /^\{[^}]*,\*(?!\*)/.test(pattern);
  const reachesRoot = /^\{?(?:\/|\*\*)/.test(pattern) && !mayBeginWithStar;
  return (text) => {
    // Even `src/link/../x` is refused: where it leads depends on the link.
    if (text === '' || PARENT_FOLDER.test(text)) return 'no';
    // picomatch lets a leading `*` match the nothing before the first slash.
    return posix.isAbsolute(text) && !reachesRoot ? 'no' : fits(normalize(text));
  };
}

function textMayMatch(written: string): (text: string) => Match {
  const pattern = normalize(written.endsWith('/') ? `${written}**` : written);
  // With `bash`, a `*` crosses slashes, so that `*.pem` also stops `keys/a.pem`.
  const names = glob(pattern, { bash: true });
  const namesInAnyCase = glob(pattern, { bash: true, nocase: true });
  const namesFromAnyFolder = glob(unanchor(pattern), { bash: true, nocase: true });

  return (text) => {
    const path = normalize(text);
    const exact = anyOf([names(path), names(text)]);
    if (exact !== 'no') return exact;

    // The tool's working folder is unknown, and so is whether its file system minds case or `\`.
    const loose = normalize(text.replaceAll('\\', '/'));
    const anchored = posix.isAbsolute(pattern) && posix.isAbsolute(loose);
    const resembles = anchored ? namesInAnyCase(loose) : namesFromAnyFolder(`/${loose}`);
    return PARENT_FOLDER.test(loose) || resembles !== 'no' ? 'maybe' : 'no';
  };
}

/** Keeps the pattern from its last fixed name on: any `.ssh` folder, for `~/.ssh/*`. */
function unanchor(pattern: string): string {
  const segments = pattern.split('/');
  const wild = segments.findIndex((segment) => /[*?{]/.test(segment));
  const tail = segments.slice(wild === -1 ? -1 : Math.max(0, wild - 1)).join('/');
  return tail.startsWith('*') ? tail : posix.join('**', tail);
}

function normalize(text: string): string {
  return text.length > LENGTH_MAX ? text : posix.normalize(text).replace(/(?<=.)\/$/s, '');
}

function glob(pattern: string, options: picomatch.PicomatchOptions): (text: string) => Match {
  // picomatch would read these as negation or as a regular expression; in `app/(auth)/[id]` they are a name.
  const escaped = pattern.replaceAll(/[!"$()+@[\]^|]/g, '\\$&');
  const flags = options.nocase ? 'si' : 's';
  const expression = picomatch.makeRe(escaped, {
    ...options,
    flags,
    dot: true,
    windows: false,
    fastpaths: false,
  });

  // A failing match takes up to length ** wildcards steps. One at the very end adds none.
  const wildcards = pattern.match(/\*[^*]/g)?.length ?? 0;
  const lengthMax = Math.min(LENGTH_MAX, Math.round(BACKTRACKING_STEPS_MAX ** (1 / wildcards)));
  return (text) => (text.length > lengthMax ? 'maybe' : expression.test(text) ? 'yes' : 'no');
}
