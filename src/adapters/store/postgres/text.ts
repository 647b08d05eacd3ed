/*
 * PostgreSQL's text cannot hold NUL. It is stored as U+0001 twice, and U+0001 itself is followed by U+0002.
 * That keeps equal texts equal and prefixes prefixes, and leaves all ordinary text as it is.
 */
const MARK = '\u0001';
// oxlint-disable-next-line no-control-regex -- those are the characters in question
const UNSTORABLE = /[\0\u0001\p{Surrogate}]/u;

export function toStored(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(toStored);
  if (typeof value !== 'string' || !UNSTORABLE.test(value)) return value;
  return value
    .toWellFormed()
    .replaceAll(MARK, `${MARK}\u0002`)
    .replaceAll('\0', MARK + MARK);
}

export function fromStored(text: string): string {
  if (!text.includes(MARK)) return text;
  return text.replaceAll(new RegExp(`${MARK}(.)`, 'g'), (_, next) => (next === MARK ? '\0' : MARK));
}

/** A SQL literal. JSON can spell a dollar as an escape, so nothing in the value can end the quotation. */
export function jsonLiteral(value: unknown): string {
  const json = JSON.stringify(value, (_, part: unknown) =>
    typeof part === 'string' ? toStored(part) : part,
  );
  return `$$${json.replaceAll('$', '\\u0024')}$$`;
}
