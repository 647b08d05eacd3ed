import * as z from 'zod';
import { parseArgument, textArgument } from '../../base/arguments.js';
import { requireHuman } from '../../base/operator.js';
import type { Context } from '../context.js';
import { arrive, type Arrival } from './arrival.js';
import type { ExportResult } from './export.js';
import type { Bytes } from './lines.js';
import { readExport } from './read-export.js';
import { transactionContext, withUpkeep } from './upkeep.js';

export interface ImportResult extends ExportResult, Arrival {}

const stream = z.custom(
  (value) => typeof value === 'object' && value !== null && Symbol.asyncIterator in value,
);
const origin = z.union([textArgument, stream], 'must be a path or a readable stream');

/** @internal */
export async function importStore(context: Context, from: string | Bytes): Promise<ImportResult> {
  const { engine, operator, exportFiles, closing } = context;
  requireHuman(operator, 'import');
  parseArgument(origin, from, 'the source');
  const result = { actors: 0, events: 0, unknownCalls: 0, lostJobs: 0, lostAttempts: 0 };
  await withUpkeep(context, (upkeep) =>
    upkeep.load(async (draft) => {
      const source = typeof from === 'string' ? exportFiles.read(from) : from;
      const { header, ...counts } = await readExport(source, draft, closing);
      const { head, ...arrival } = await arrive(
        draft,
        transactionContext(context),
        header.lastSeq,
        Math.floor(engine.clock.now()),
      );
      Object.assign(result, counts, arrival);
      return head;
    }),
  );
  return result;
}
