import * as z from 'zod';
import { parseArgument, textArgument } from '../arguments.js';
import { requireHuman } from '../human-only.js';
import { arrive, type Arrival } from './arrival.js';
import { contextFor, withUpkeep, type DataServices } from './data-services.js';
import type { ExportResult } from './export.js';
import type { Bytes } from './lines.js';
import { readExport } from './read-export.js';

export interface ImportResult extends ExportResult, Arrival {}

const stream = z.custom(
  (value) => typeof value === 'object' && value !== null && Symbol.asyncIterator in value,
);
const origin = z.union([textArgument, stream], 'must be a path or a readable stream');

/** @internal */
export async function importStore(services: DataServices, from: string | Bytes): Promise<ImportResult> {
  const { engine, operator, exportFiles, closing } = services;
  requireHuman(operator, 'import');
  parseArgument(origin, from, 'the source');
  const result = { actors: 0, events: 0, unknownCalls: 0, lostJobs: 0, lostAttempts: 0 };
  await withUpkeep(services, (upkeep) =>
    upkeep.load(async (draft) => {
      const source = typeof from === 'string' ? exportFiles.read(from) : from;
      const { header, ...counts } = await readExport(source, draft, closing);
      const { head, ...arrival } = await arrive(
        draft,
        contextFor(services),
        header.lastSeq,
        Math.floor(engine.clock.now()),
      );
      Object.assign(result, counts, arrival);
      return head;
    }),
  );
  return result;
}
