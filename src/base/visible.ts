const HIDDEN = new RegExp(
  [
    // Controls, direction marks, lone surrogates, private and unassigned characters.
    String.raw`\p{Other}`,
    // Blanks that pass for a space, the empty Braille cell among them.
    String.raw`(?! )[\p{Separator}\u2800]`,
    // Whatever draws nothing, but for the selector that is part of an emoji such as ⚠️.
    String.raw`(?!(?<=\p{Extended_Pictographic})\ufe0f)\p{Default_Ignorable_Code_Point}`,
    // A taller stack of accents than any script needs draws over the lines around it.
    String.raw`\p{Mark}(?<=\p{Mark}{5})`,
  ].join('|'),
  'gu',
);

const NAMED: Record<string, string | undefined> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/**
 * Spells out every character that could move the cursor, reorder a line or hide, as a shell's `$'…'` would.
 * Everything that is shown to a human goes through here, so a request cannot disguise what it asks for.
 */
export function visible(text: string): string {
  return text.replace(HIDDEN, spellOut);
}

/** As `visible`, in pieces, for a page that marks what it has spelt out. Line breaks and tabs are layout. */
export function visiblePieces(text: string): { text: string; isSpeltOut: boolean }[] {
  const pieces = [];
  let from = 0;
  for (const { 0: character, index } of text.matchAll(HIDDEN)) {
    if (character === '\n' || character === '\t') continue;
    pieces.push(
      { text: text.slice(from, index), isSpeltOut: false },
      { text: spellOut(character), isSpeltOut: true },
    );
    from = index + character.length;
  }
  return [...pieces, { text: text.slice(from), isSpeltOut: false }];
}

/** For a document or a log, whose line breaks and tabs are layout. */
export function visibleText(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/[^\n\t]+/g, visible);
}

/** The same characters in JSON's spelling, which leaves the value as it is. A raw line break is layout. */
export function visibleJson(json: string): string {
  const spell = (unit: string) => (unit === '\n' ? unit : `\\u${hex(unit.charCodeAt(0), 4)}`);
  return json.replace(HIDDEN, (character) => character.split('').map(spell).join(''));
}

function spellOut(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  if (code < 0x80) return NAMED[character] ?? `\\x${hex(code, 2)}`;
  return code <= 0xffff ? `\\u${hex(code, 4)}` : `\\U${hex(code, 8)}`;
}

function hex(code: number, digits: number): string {
  return code.toString(16).padStart(digits, '0');
}
