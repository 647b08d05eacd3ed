import { createHash } from 'node:crypto';
import { Writable } from 'node:stream';
import * as z from 'zod';
import { onAbort } from '../../base/abort.js';
import { parseArgument, textArgument } from '../../base/arguments.js';
import { visibleJson } from '../../base/visible.js';
import type { Context } from '../context.js';
import { journalPages } from '../engine/pages.js';
import type { StoreView } from '../engine/store-upkeep.js';
import { actorLine, eventLine, EXPORT_PREFIX, headerLine, type ExportLine } from './export-format.js';
import { withUpkeep } from './upkeep.js';

export interface ExportResult {
  actors: number;
  /** Entries of the journal. */
  events: number;
}

const destination = z.union([textArgument, z.instanceof(Writable)], 'must be a path or a writable stream');

/** @internal */
export async function exportStore(context: Context, to: string | Writable): Promise<ExportResult> {
  parseArgument(destination, to, 'the destination');
  const counts = { actors: 0, events: 0 };
  await withUpkeep(context, (upkeep) =>
    upkeep.view((view) => {
      const text = textOf(context, view, counts);
      return typeof to === 'string'
        ? context.exportFiles.write(to, text, EXPORT_PREFIX)
        : writeToStream(text, to, context.closing);
    }),
  );
  return counts;
}

/** Yields the export a page at a time, and reads each page only when the one before has been taken. */
async function* textOf(
  { store, engine, closing }: Context,
  view: StoreView,
  counts: ExportResult,
): AsyncGenerator<string> {
  const digest = createHash('sha256');
  const serialize = (lines: ExportLine[]) => {
    closing.throwIfAborted();
    // An export may be printed to a terminal, so hidden characters are escaped.
    const text = visibleJson(lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
    digest.update(text);
    return text;
  };

  const lastSeq = await view.journalHead();
  yield serialize([headerLine(store.id, engine.clock.now(), lastSeq)]);
  for (let page = await view.wholeActors(0); page.length > 0;) {
    counts.actors += page.length;
    yield serialize(page.map(actorLine));
    page = await view.wholeActors(page.at(-1)?.createdSeq ?? lastSeq);
  }
  for await (const page of journalPages(view, 0, lastSeq)) {
    counts.events += page.length;
    yield serialize(page.map(eventLine));
  }
  yield `${JSON.stringify({ type: 'trailer', ...counts, sha256: digest.digest('hex') } satisfies ExportLine)}\n`;
}

/** `pipeline` would end or destroy the caller's stream, or else return before the last write had succeeded. */
async function writeToStream(text: AsyncIterable<string>, to: Writable, closing: AbortSignal): Promise<void> {
  let fail: (error: unknown) => void = () => {};
  const onError = (error: unknown) => fail(error);
  const stopListening = onAbort([closing], () => fail(closing.reason));
  to.once('error', onError);
  try {
    for await (const piece of text) {
      await new Promise<void>((resolve, reject) => {
        fail = reject;
        to.write(piece, (error) => (error ? reject(error) : resolve()));
      });
    }
    // Not in `finally`: a failed write is followed by an `error` event, which needs a listener.
    to.off('error', onError);
  } finally {
    stopListening();
  }
}
