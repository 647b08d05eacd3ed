/** Strings, numbers, and the marks that tell whose key a string is. */
const TOKENS = /"[^"]*"\s*:?|-?\d[\d.eE+-]*|[{}]/g;

interface OpenObject {
  /** The text of each value so far, by its key. */
  values: Map<unknown, string>;
  /** The key whose value is being read, as it is written, and where that value starts. */
  member?: { quoted: string; start: number };
}

/**
 * As `JSON.parse`, which would round a long id, make `null` of `1e999`, or keep only the last of a key's two values,
 * all without a word, so that the human approved something else. Each of those is a `RangeError`.
 */
export function parseExactJson(json: string): unknown {
  const value: unknown = JSON.parse(json);
  const objects: OpenObject[] = [];
  // Escapes are masked first: a pattern that stepped over them would overflow the stack on a long string.
  for (const { 0: token, index } of json.replaceAll(/\\./g, '__').matchAll(TOKENS)) {
    const object = objects.at(-1);
    if (token === '{') objects.push({ values: new Map() });
    else if (object && token === '}') {
      endMember(object, json, index);
      objects.pop();
    } else if (object && token.endsWith(':')) {
      endMember(object, json, index);
      const start = index + token.length;
      object.member = { quoted: json.slice(index, start - 1).trimEnd(), start };
    } else if (!token.startsWith('"')) checkNumber(token);
  }
  return value;
}

/** Some serialisers repeat a key with the same value, which loses nothing. */
function endMember({ values, member }: OpenObject, json: string, end: number): void {
  if (!member) return;
  const key: unknown = JSON.parse(member.quoted);
  const written = json.slice(member.start, end).trim();
  const text = written.endsWith(',') ? written.slice(0, -1).trimEnd() : written;
  if ((values.get(key) ?? text) !== text)
    throw new RangeError(`The key ${member.quoted} is there twice. Keep one of them.`);
  values.set(key, text);
}

/** Programs print a fraction or an exponent with any number of digits, and expect it to be rounded. An id has neither. */
function checkNumber(token: string): void {
  const number = Number(token);
  if (!Number.isFinite(number)) throw new RangeError(`The number ${token} is too large. Put it in quotes.`);
  const isRoundedId = /^-?\d{16,}$/.test(token) && String(number) !== token;
  const vanishes = number === 0 && /^-?[0.]*[1-9]/.test(token);
  if (isRoundedId || vanishes)
    throw new RangeError(`The number ${token} would become ${number}. Put it in quotes.`);
}
