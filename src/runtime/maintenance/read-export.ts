import { createHash } from 'node:crypto';
import type * as z from 'zod';
import { describeIssues } from '../../base/arguments.js';
import { HandraiseError } from '../../base/error.js';
import { actorKey } from '../engine/actor-kind.js';
import type { Changes } from '../engine/store.js';
import { BYTES_PER_PAGE, type StoreDraft } from '../engine/store-upkeep.js';
import { builtInKinds } from '../kinds.js';
import type { ExportResult } from './export.js';
import { afterHeader, anyHeader, header as headerSchema, VERSION, type Header } from './export-format.js';

const LINES_PER_WRITE = 500;
/** More than an actor has with every payload at its limit. */
const MOST_LINE_MIB = 256;
const LINE_FEED = 0x0a;
const AGAIN = 'Export the store again.';
const UPGRADE = 'Upgrade handraise to import it.';
const VERSIONS = new Map(builtInKinds.map(({ machine, version }) => [machine.id, version]));

export type Bytes = AsyncIterable<Uint8Array | string>;

interface Line {
  number: number;
  text: string;
}

const noChanges = (): Changes => ({ actors: [], payloads: [], journal: [] });

/** Writes the file's rows to the draft. It throws `invalid_export` unless the file is whole and unaltered. */
export async function readExport(
  source: Bytes,
  draft: StoreDraft,
  closing: AbortSignal,
): Promise<ExportResult & { header: Header }> {
  const digest = createHash('sha256');
  const counts = { actors: 0, events: 0 };
  const latestSeq = { actor: 0, event: 0 };
  let batch = { changes: noChanges(), names: new Set<string>(), lines: 0, size: 0 };
  let header: Header | undefined;
  let hasEnded = false;
  let number = 1;

  async function flush(): Promise<void> {
    closing.throwIfAborted();
    await draft.write(batch.changes);
    batch = { changes: noChanges(), names: new Set(), lines: 0, size: 0 };
  }

  for await (const line of linesOf(source)) {
    number = line.number;
    if (hasEnded) throw badExport(number, 'there is more after the trailer. Import one export at a time.');
    if (!header) {
      header = parseHeader(line);
      digest.update(`${line.text}\n`);
      continue;
    }

    const record = parse(afterHeader, line);
    if (record.type === 'trailer') {
      if (record.actors !== counts.actors || record.events !== counts.events)
        throw altered(number, `the trailer counts ${describe(record)}, and the file has ${describe(counts)}`);
      if (record.sha256 !== digest.digest('hex'))
        throw altered(number, "the lines above do not match the trailer's digest");
      await flush();
      if ((await draft.countActors({ createdAfter: 0 })) !== counts.actors)
        throw altered(number, 'an actor comes twice above it');
      hasEnded = true;
      continue;
    }

    digest.update(`${line.text}\n`);
    const [first, last] =
      record.type === 'actor' ? [record.createdSeq, record.changedSeq] : [record.seq, record.seq];
    if (first <= latestSeq[record.type] || Math.max(first, last) > header.lastSeq)
      throw altered(number, `this ${record.type} is out of order`);
    latestSeq[record.type] = first;

    if (record.type === 'actor') {
      const { type: _, payloads, ...row } = record;
      const { kind, id, version } = row;
      // This release could not send `imported` to a newer actor, and a later release would find it free to run.
      if (version > (VERSIONS.get(kind) ?? Infinity))
        throw badExport(number, `this ${kind} has version ${version} of its chart. ${UPGRADE}`);
      if (batch.names.has(actorKey(kind, id))) throw altered(number, 'this actor comes twice');
      batch.names.add(actorKey(kind, id));
      batch.changes.actors.push(row);
      for (const [name, text] of Object.entries(payloads))
        batch.changes.payloads.push({ kind, id, name, text });
      counts.actors++;
    } else {
      const { type: _, ...entry } = record;
      batch.changes.journal.push(entry);
      counts.events++;
    }
    batch.size += line.text.length;
    if (++batch.lines >= LINES_PER_WRITE || batch.size > BYTES_PER_PAGE) await flush();
  }

  if (!header) throw badExport(number, 'the file is empty.');
  if (!hasEnded) throw badExport(number, `the file ends here with no trailer, so it is cut off. ${AGAIN}`);
  return { header, ...counts };
}

function parseHeader(line: Line): Header {
  const refuse = (why: string) => badExport(line.number, why);
  const version = anyHeader.safeParse(jsonIn(line)).data?.version;
  if (version === undefined)
    throw refuse('this is not the header of a handraise export. "handraise export" writes one.');
  if (version > VERSION)
    throw refuse(
      `the export has version ${version}, and this release knows versions up to ${VERSION}. ${UPGRADE}`,
    );
  return parse(headerSchema, line);
}

function parse<T>(schema: z.ZodType<T>, line: Line): T {
  const value = jsonIn(line);
  if (value === undefined)
    throw badExport(line.number, `it is not JSON, so the file is cut off or altered. ${AGAIN}`);
  const result = schema.safeParse(value);
  if (!result.success) throw altered(line.number, describeIssues(result.error, 'line'));
  return result.data;
}

/** Gives nothing for bad JSON. The parser's own message would quote the line, which may hold a secret. */
function jsonIn({ text }: Line): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const altered = (line: number, sign: string) =>
  badExport(line, `${sign}. The file has been altered. ${AGAIN}`);

const describe = ({ actors, events }: ExportResult) => `${actors} actors and ${events} events`;

function badExport(line: number, why: string): HandraiseError {
  return new HandraiseError('invalid_export', `Nothing was imported. Line ${line}: ${why}`);
}

/** The lines that are not blank, trimmed. `readline` has no limit on a line, and hides bytes that are not UTF-8. */
async function* linesOf(source: Bytes): AsyncGenerator<Line> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  let number = 1;
  let pieces: Uint8Array[] = [];
  let size = 0;

  function add(piece: Uint8Array): void {
    pieces.push(piece);
    size += piece.length;
    if (size > MOST_LINE_MIB * 2 ** 20)
      throw badExport(number, `it is longer than the limit of ${MOST_LINE_MIB} MiB.`);
  }

  function finish(): Line {
    const bytes = Buffer.concat(pieces);
    [pieces, size] = [[], 0];
    try {
      return { text: decoder.decode(bytes).trim(), number: number++ };
    } catch {
      throw badExport(
        number,
        'it is not UTF-8 text. The file may be cut off, compressed, or saved as UTF-16 by a Windows tool.',
      );
    }
  }

  for await (const chunk of source) {
    let rest = typeof chunk === 'string' ? Buffer.from(chunk) : chunk;
    for (let end = rest.indexOf(LINE_FEED); end >= 0; end = rest.indexOf(LINE_FEED)) {
      add(rest.subarray(0, end));
      rest = rest.subarray(end + 1);
      const line = finish();
      if (line.text) yield line;
    }
    add(rest);
  }
  const last = finish();
  if (last.text) yield last;
}
