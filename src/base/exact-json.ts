/** Strings, numbers, and the marks that tell whose key a string is. */
const TOKENS = /"[^"]*"\s*:?|-?\d[\d.eE+-]*|[{}]/g;

/**
 * As `JSON.parse`, which would round a long id, make `null` of `1e999`, or keep only the last of two equal keys, all
 * without a word, so that the human approved something else. Each of those is a `RangeError`.
 */
export function parseExactJson(json: string): unknown {
  const value: unknown = JSON.parse(json);
  const keysOfOpenObjects: Set<unknown>[] = [];
  // Escapes are masked first: a pattern that stepped over them would overflow the stack on a long string.
  for (const { 0: token, index } of json.replaceAll(/\\./g, '__').matchAll(TOKENS)) {
    if (token === '{') keysOfOpenObjects.push(new Set());
    else if (token === '}') keysOfOpenObjects.pop();
    else if (!token.startsWith('"')) checkNumber(token);
    else if (token.endsWith(':'))
      checkKey(json.slice(index, index + token.length - 1), keysOfOpenObjects.at(-1));
  }
  return value;
}

function checkKey(quoted: string, keys: Set<unknown> | undefined): void {
  const key: unknown = JSON.parse(quoted);
  if (keys?.has(key)) throw new RangeError(`The key ${quoted.trim()} is there twice. Keep one of them.`);
  keys?.add(key);
}

/** The most that `toExponential` gives. */
const MOST_DIGITS = 101;

function checkNumber(token: string): void {
  const number = Number(token);
  if (!Number.isFinite(number)) throw new RangeError(`The number ${token} is too large. Put it in quotes.`);
  const digits = digitsOf(token);
  if (digits === digitsOf(String(number))) return;
  // Some languages write 0.1 as 0.10000000000000001, which is the same number to them and to us.
  const isSpeltOut =
    !/^-?\d+(\.0*)?$/.test(token) &&
    digits.length <= MOST_DIGITS &&
    digits === digitsOf(number.toExponential(digits.length - 1));
  if (!isSpeltOut) throw new RangeError(`The number ${token} would become ${number}. Put it in quotes.`);
}

/** The significant ones. */
const digitsOf = (number: string) => /[1-9](\d*[1-9])?/.exec(number.replaceAll(/e.*|\./gi, ''))?.[0] ?? '';
