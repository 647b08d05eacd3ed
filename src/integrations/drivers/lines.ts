/** One message may hold a whole file twice, or an image. */
const LONGEST_LINE_MIB = 64;

/** Node's own reader would gather a line with no end until memory ran out. */
export async function* linesOf(stream: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  let parts: Uint8Array[] = [];
  let bytes = 0;
  const takeLine = () => {
    const line = Buffer.concat(parts).toString().trim();
    [parts, bytes] = [[], 0];
    return line;
  };
  for await (const chunk of stream) {
    let start = 0;
    for (let end; (end = chunk.indexOf(0x0a, start)) !== -1; start = end + 1) {
      parts.push(chunk.subarray(start, end));
      yield takeLine();
    }
    parts.push(chunk.subarray(start));
    bytes += chunk.length - start;
    if (bytes > LONGEST_LINE_MIB * 2 ** 20)
      throw new Error(`It printed a line of more than ${LONGEST_LINE_MIB} MiB.`);
  }
  if (bytes > 0) yield takeLine();
}
