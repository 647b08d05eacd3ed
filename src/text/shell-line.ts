import { visible } from '../base/visible.js';

/** The words as one would type them, so that it is plain where each one ends. */
export function shellLine(words: readonly string[]): string {
  return words.map((word, index) => quote(word, index === 0)).join(' ');
}

/** As `shellLine`, but a script keeps its lines and its tabs. */
export function shellLines(words: readonly string[]): string {
  return words.map((word, index) => quote(word, index === 0, visibleLines)).join(' ');
}

const visibleLines = (text: string) => text.replace(/[^\n\t]+/g, visible);

function quote(word: string, isProgram: boolean, show = visible): string {
  const passesForAssignment = isProgram && word.includes('=');
  if (/^[\w@%+=:,./-]+$/.test(word) && !passesForAssignment) return word;
  if (show(word) !== word) return `$'${show(word.replace(/[\\']/g, '\\$&'))}'`;
  if (word.includes("'") && !/["$`\\!]/.test(word)) return `"${word}"`;
  return `'${word.replaceAll("'", String.raw`'\''`)}'`;
}
