const HIDDEN = [
  // Controls, direction marks, lone surrogates, private and unassigned characters.
  String.raw`\p{Other}`,
  // Blanks that pass for a space, the empty Braille cell among them.
  String.raw`(?! )[\p{Separator}\u2800]`,
  // Whatever draws nothing, but for the selector that is part of an emoji such as ⚠️.
  String.raw`(?!(?<=\p{Extended_Pictographic})\ufe0f)\p{Default_Ignorable_Code_Point}`,
  // A taller stack of accents than any script needs draws over the lines around it.
  String.raw`\p{Mark}(?<=\p{Mark}{5})`,
].join('|');

/** Characters that may together make one emoji, with some that draw nothing: a joined one, a keycap or a flag. */
const EMOJI_SEQUENCE = [
  String.raw`\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}]?(?:\u200d\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}]?){1,4}`,
  String.raw`[\d#*]\ufe0f\u20e3`,
  String.raw`\u{1f3f4}[\u{e0061}-\u{e007a}]{5}\u{e007f}`,
].join('|');

/** A letter of a script that is written from right to left. */
export const RIGHT_TO_LEFT = String.raw`[\p{sc=Hebrew}\p{sc=Arabic}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]`;

/** The no-break, thin and ideographic spaces. */
const WRITTEN_SPACE = /[\u00a0\u2007\u2009\u202f\u3000]/g;

/** What ordinary writing needs. In a command or a path, the same characters would make one word pass for another. */
const TYPOGRAPHY = [
  WRITTEN_SPACE.source,
  // Persian and the scripts of India spell with joiners, and Thai and Khmer part their words with an empty space.
  String.raw`(?<=(?![\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}])\p{Letter}\p{Mark}{0,4})[\u200b-\u200d]`,
  // A direction mark acts as one letter would, which is harmless where there are such letters already.
  String.raw`[\u200e\u200f\u061c](?:(?<=${RIGHT_TO_LEFT}.{1,40})|(?=.{0,3}${RIGHT_TO_LEFT}))`,
].join('|');

// These take milliseconds to build, and a hook needs none of them.
let hiddenPattern: RegExp | undefined;
let emojiOrHiddenPattern: RegExp | undefined;
let realEmoji: RegExp | undefined;
let typography: RegExp | undefined;

const hidden = () => (hiddenPattern ??= new RegExp(HIDDEN, 'gu'));

const emojiOrHidden = () => (emojiOrHiddenPattern ??= new RegExp(`(${EMOJI_SEQUENCE})|${HIDDEN}`, 'gu'));

const isEmoji = (sequence: string) =>
  (realEmoji ??= new RegExp(String.raw`^\p{RGI_Emoji}$`, 'v')).test(sequence);

function isTypography(text: string, index: number): boolean {
  typography ??= new RegExp(TYPOGRAPHY, 'uy');
  typography.lastIndex = index;
  return typography.test(text);
}

const NAMED: Record<string, string | undefined> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/**
 * Spells out every character that could move the cursor, reorder a line or hide, as a shell's `$'…'` would.
 * Everything that is shown to a human goes through here, so a request cannot disguise what it asks for.
 */
export function visible(text: string): string {
  return text.replace(emojiOrHidden(), spellOutUnlessEmoji);
}

/**
 * As `visible`, in pieces, for a page that marks what it has spelt out. Line breaks and tabs are layout.
 * Prose keeps the spaces, joiners and marks of ordinary writing.
 */
export function visiblePieces(
  text: string,
  { isProse = false } = {},
): { text: string; isSpeltOut: boolean }[] {
  const pieces = [];
  let from = 0;
  for (const { 0: found, 1: sequence, index } of text.matchAll(emojiOrHidden())) {
    if (found === '\n' || found === '\t' || (isProse && isTypography(text, index))) continue;
    const spelt = spellOutUnlessEmoji(found, sequence);
    if (spelt === found) continue;
    pieces.push({ text: text.slice(from, index), isSpeltOut: false }, { text: spelt, isSpeltOut: true });
    from = index + found.length;
  }
  return [...pieces, { text: text.slice(from), isSpeltOut: false }];
}

/** Prose for a terminal, which sets no type: a plain space for each written one, and none of the joiners and marks. */
export function plainProse(text: string): string {
  return text
    .replace(WRITTEN_SPACE, ' ')
    .replace(/[\u200b-\u200f\u061c]/g, (mark, index: number, all: string) =>
      isTypography(all, index) ? '' : mark,
    );
}

/** For a document or a log, whose line breaks and tabs are layout. */
export function visibleText(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/[^\n\t]+/g, visible);
}

/** The same characters in JSON's spelling, which leaves the value as it is. A raw line break is layout. */
export function visibleJson(json: string): string {
  const spell = (unit: string) => (unit === '\n' ? unit : `\\u${hex(unit.charCodeAt(0), 4)}`);
  return json.replace(hidden(), (character) => character.split('').map(spell).join(''));
}

function spellOutUnlessEmoji(found: string, sequence: string | undefined): string {
  if (sequence === undefined) return spellOut(found);
  return isEmoji(sequence) ? sequence : sequence.replace(hidden(), spellOut);
}

function spellOut(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  if (code < 0x80) return NAMED[character] ?? `\\x${hex(code, 2)}`;
  return code <= 0xffff ? `\\u${hex(code, 4)}` : `\\U${hex(code, 8)}`;
}

function hex(code: number, digits: number): string {
  return code.toString(16).padStart(digits, '0');
}
