// Letter case is folded here, and not in SQL, where each store and each locale would do it differently.
import * as z from 'zod';

/** Of one prompt or task. Its shortest texts come first, so a long file does not push its own name out. */
export const MOST_SEARCHED_CHARACTERS = 250_000;
const MOST_ASKED_CHARACTERS = 1000;

export const wordsArgument = z
  .string()
  .max(MOST_ASKED_CHARACTERS, `must have at most ${MOST_ASKED_CHARACTERS} characters`);

const FIRST_CONTROL_PICTURE = 0x2400;

/** Down and then up, so that ẞ, ß and ss are alike, and so are σ and ς. */
export const folded = (text: string): string =>
  text
    .toWellFormed()
    .normalize('NFKC')
    .toLowerCase()
    .toUpperCase()
    .replaceAll('I\u0307', 'I')
    // oxlint-disable-next-line no-control-regex -- the characters that the index cannot hold
    .replaceAll(/[\0-\u0002]/g, (control) =>
      String.fromCharCode(FIRST_CONTROL_PICTURE + control.charCodeAt(0)),
    );

/** Each once. */
export const wordsIn = (text: string): string[] => [...new Set(folded(text).match(/\S+/g))];

/** What the index keeps of some JSON values: their texts and numbers, and the names of their fields. */
export function wordsOf(...values: unknown[]): string {
  const texts: string[] = [];
  for (const value of values) {
    if (typeof value === 'string') texts.push(value);
    else if (typeof value === 'number' || typeof value === 'boolean') texts.push(String(value));
    else if (Array.isArray(value)) for (const item of value) values.push(item);
    else for (const [name, field] of Object.entries(value ?? {})) values.push(name, field);
  }
  const all = texts.sort((one, other) => one.length - other.length).join(' ');
  return wordsIn(all.slice(0, MOST_SEARCHED_CHARACTERS)).join(' ');
}

/** JSON has no line break of its own, so no name can pass for another tag, or for a part of one. */
export const tagOf = (what: string, name: string): string => `\n${what}${JSON.stringify(name)}`;

export const tagsIn = (joined: string): string[] => joined.split(/(?=\n)/);
