/*
 * PostgreSQL's text cannot hold NUL. It is stored as U+0001 twice, and U+0001 itself is followed by U+0002.
 * That keeps equal texts equal and prefixes prefixes, and leaves all ordinary text as it is.
 */
const ESCAPE = '\u0001';
// oxlint-disable-next-line no-control-regex -- those are the characters in question
const UNSTORABLE = /[\0\u0001\p{Surrogate}]/u;

export function toStored(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(toStored);
  if (typeof value !== 'string' || !UNSTORABLE.test(value)) return value;
  return value
    .toWellFormed()
    .replaceAll(ESCAPE, `${ESCAPE}\u0002`)
    .replaceAll('\0', ESCAPE + ESCAPE);
}

export function fromStored(text: string): string {
  if (!text.includes(ESCAPE)) return text;
  return text.replaceAll(new RegExp(`${ESCAPE}(.)`, 'g'), (_, next) => (next === ESCAPE ? '\0' : ESCAPE));
}
