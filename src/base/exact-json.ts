/** As `JSON.parse`, which would round a long id without a word, so that the human approved another one. */
export function parseExactJson(json: string): unknown {
  const value: unknown = JSON.parse(json);
  // Escapes go first: a pattern that stepped over them would overflow the stack on a long string.
  for (const [token] of json.replaceAll(/\\./g, '').matchAll(/"[^"]*"|[\d.eE+-]+/g)) {
    if (!/^-?\d{16,}$/.test(token) || String(Number(token)) === token) continue;
    throw new RangeError(`The number ${token} would become ${Number(token)}. Put it in quotes.`);
  }
  return value;
}
