import { visible } from '../base/visible.js';

/** The words as one would type them, so that it is plain where each one ends. */
export function shellLine(words: readonly string[]): string {
  return words.map((word, index) => quote(word, index === 0)).join(' ');
}

function quote(word: string, isProgram: boolean): string {
  const passesForAssignment = isProgram && word.includes('=');
  if (/^[\w@%+=:,./-]+$/.test(word) && !passesForAssignment) return word;
  if (visible(word) !== word) return `$'${visible(word.replace(/[\\']/g, '\\$&'))}'`;
  if (word.includes("'") && !/["$`\\!]/.test(word)) return `"${word}"`;
  return `'${word.replaceAll("'", String.raw`'\''`)}'`;
}
