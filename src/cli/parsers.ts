import { InvalidArgumentError, Option } from 'commander';
import { durationMs, parseExactJson, storedDurationMs, toError } from '../internal.js';

// Each reads one word of the command line. What it throws is wrong usage, found before the store is opened.

/** A blank is most often a variable that was never set. */
export function parseText(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('It must not be blank.');
  return text;
}

export const byOption = (who = 'who does it'): Option =>
  new Option('--by <name>', `${who}, for the journal (default: $USER)`).argParser(parseText);

export function collectText(text: string, earlier: string[] = []): string[] {
  return [...earlier, parseText(text)];
}

export function parseCount(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

export function parseInteger(text: string): number {
  return text.startsWith('-') ? -parseCount(text.slice(1)) : parseCount(text);
}

export function parseLimit(text: string): number {
  const limit = parseCount(text);
  if (limit === 0) throw new InvalidArgumentError('It must be 1 or more.');
  return limit;
}

export const parseWait = (text: string): number => asUsage(() => durationMs(text, 'It'));

export const parseDeadline = (text: string): number => asUsage(() => storedDurationMs(text, 'It'));

/** Boxed, because commander turns a parsed `null` into an empty string. */
export function parseJson(text: string): { value: unknown } {
  return { value: asUsage(() => parseExactJson(text), 'It must be JSON: ') };
}

/** Of `handraise serve`. */
export const DEFAULT_PORT = 4263;

export function parsePublicUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new InvalidArgumentError('It must start with https:// or http://.');
  if (url.href !== url.origin + url.pathname)
    throw new InvalidArgumentError('It may have a path, but no password, query or fragment.');
  if (!/^(\/[\w.~-]+)*\/?$/.test(url.pathname) || /^\/api(\/|$)/.test(url.pathname))
    throw new InvalidArgumentError(
      'Its path must be plain words, such as /handraise, and not start with /api.',
    );
  return url;
}

function asUsage<T>(parse: () => T, preamble = ''): T {
  try {
    return parse();
  } catch (error) {
    throw new InvalidArgumentError(preamble + toError(error).message);
  }
}
