import type { Changes } from '../../../runtime/engine/store.js';
import type { Query } from './session.js';
import { toStored } from './text.js';

/*
 * The server ends a transaction whose next message takes five seconds to arrive, and cannot tell a slow link from
 * a frozen client. So long text goes in slices, into settings of the transaction. Unlike a temporary table, those
 * need no privilege and leave nothing behind. Unlike the session's, they work behind a pooler.
 */

/** The largest write that is sent whole. It is above a usual batch, which so commits in one round trip. */
const WHOLE_BYTES = 256 * 1024;
const SMALLEST_SLICE_BYTES = 32 * 1024;
const LARGEST_SLICE_BYTES = 4 * 1024 * 1024;
const SLICE_MS = 400;
/** Shorter texts are mostly new snapshots, whose ids and times differ each time that a command is run. */
const SHORTEST_FRAGMENT = 2048;
const LONGEST_FRAGMENT = 16 * 1024;

/** Fragments of text that the transaction already has on the server. */
export interface Uploaded {
  /** Of each fragment, from 1. */
  places: Map<string, number>;
  /** Gives them as an array. */
  sql: string;
}

interface WriteOptions {
  /** What the server checks for an optimistic transaction. They follow the changes among the arguments. */
  reads?: object[];
  uploaded?: Uploaded;
  /** Whether to slice even a write of the usual size. */
  isCautious?: boolean;
  /** Called between slices, with the part that has been sent, from 0 to 1. It may throw to stop. */
  onProgress?: (part: number) => void;
}

/** The call that writes, given its last arguments. `stamp` lets a writer that loses its connection recognise its commit. */
export const writeRows = (schema: string, stamp: number) => (rest: string) =>
  `"${schema}".write_rows(0, 0, ${stamp}, ${rest})`;

/** Gives the statement that makes the call with the changes, having first sent whatever is too long for it. */
export async function prepareWrite(
  query: Query,
  call: (lastArguments: string) => string,
  { actors, payloads, journal }: Changes,
  { reads, uploaded, isCautious, onProgress }: WriteOptions = {},
): Promise<string> {
  const lists = [actors, payloads, journal, ...(reads ? [reads] : [])].map((rows) =>
    uploaded ? templateOf(rows, uploaded) : toJson(rows),
  );
  const bytes = lists.reduce((sum, list) => sum + Buffer.byteLength(list), 0);
  const hasAudience = actors.some(({ audience }) => audience);
  const select = (texts: string[]) => `SELECT ${call([hasAudience, ...texts].join(', '))} AS written`;
  if (!uploaded && bytes <= (isCautious ? SMALLEST_SLICE_BYTES : WHOLE_BYTES))
    return select(lists.map(quote));

  const sent = await upload(query, 'changes', lists.join('\n'), onProgress);
  const lines = uploaded ? `format(${sent}, VARIADIC ${uploaded.sql})` : sent;
  return `${select(lists.map((_, index) => `list[${index + 1}]::json`))} FROM ${splitSql(lines)} AS list`;
}

/** For upkeep, which needs no stamp. The caller holds the lock, and commits. */
export async function writeChanges(query: Query, schema: string, changes: Changes): Promise<void> {
  await query(await prepareWrite(query, writeRows(schema, 0), changes));
}

/** The long texts of the changes, in pieces, so that a text which changes in one place keeps most of them. */
export function fragmentsOf({ actors, payloads, journal }: Changes): string[] {
  const values = [...actors, ...payloads, ...journal].flatMap((row): unknown[] => Object.values(row));
  return [...new Set(values.flatMap((value) => (isLong(value) ? cut(value) : [])))];
}

export async function uploadFragments(query: Query, fragments: string[]): Promise<Uploaded> {
  return {
    places: new Map(fragments.map((fragment, index) => [fragment, index + 1])),
    sql: splitSql(await upload(query, 'fragments', fragments.join('\n'))),
  };
}

/** Gives the SQL for the whole text. The slices grow to what the link carries in a moment. */
async function upload(query: Query, name: string, text: string, onProgress?: (part: number) => void) {
  const bytes = Buffer.from(text);
  const parts: string[] = [];
  let [start, size] = [0, SMALLEST_SLICE_BYTES];
  while (bytes.length - start > size) {
    let end = start + size;
    while (isInsideCharacter(bytes.readUInt8(end))) end--;
    const setting = `handraise.${name}_${parts.length}`;
    const sentAt = performance.now();
    await query(`SET LOCAL ${setting} = ${quote(bytes.toString('utf8', start, end))}`);
    const fitting = size * Math.min(4, SLICE_MS / (performance.now() - sentAt));
    size = Math.floor(Math.max(SMALLEST_SLICE_BYTES, Math.min(fitting, LARGEST_SLICE_BYTES)));
    start = end;
    parts.push(`current_setting('${setting}')`);
    onProgress?.(start / bytes.length);
  }
  return `array_to_string(ARRAY [${[...parts, quote(bytes.toString('utf8', start))].join(', ')}], '')`;
}

/** The rows as JSON for the server's `format`, which puts each uploaded fragment back in its place. */
function templateOf(rows: object[], { places }: Uploaded): string {
  const refer = (fragment: string) => (places.has(fragment) ? `%${places.get(fragment)}$s` : fragment);
  const field = ([name, value]: [string, unknown]) =>
    `"${name}":${isLong(value) ? `"${cut(value).map(refer).join('')}"` : toJson(value ?? null)}`;
  return `[${rows.map((row) => `{${Object.entries(row).map(field).join()}}`).join()}]`;
}

/** Each fragment is the inside of a JSON string. The server joins a surrogate pair that falls across two. */
function cut(text: string): string[] {
  const stored = String(toStored(text));
  return Array.from({ length: Math.ceil(stored.length / LONGEST_FRAGMENT) }, (_, index) => {
    const fragment = stored.slice(index * LONGEST_FRAGMENT, (index + 1) * LONGEST_FRAGMENT);
    return escapeSigns(JSON.stringify(fragment)).slice(1, -1);
  });
}

const isLong = (value: unknown): value is string =>
  typeof value === 'string' && value.length >= SHORTEST_FRAGMENT;

const isInsideCharacter = (utf8Byte: number) => utf8Byte >> 6 === 0b10;

const toJson = (value: unknown) =>
  escapeSigns(
    JSON.stringify(value, (_, part: unknown) => (typeof part === 'string' ? toStored(part) : part)),
  );

/** JSON can spell any sign as an escape, so nothing in a value can end the quotation or mean anything to `format`. */
const escapeSigns = (json: string) => json.replaceAll('$', '\\u0024').replaceAll('%', '\\u0025');

/** The only dollars in the text are those of `%1$s`, which cannot spell the tag wherever a slice ends. */
const quote = (text: string) => `$json$${text}$json$`;

/** JSON has no raw line break, so one can part its texts. */
const splitSql = (lines: string) => `string_to_array(${lines}, chr(10))`;
