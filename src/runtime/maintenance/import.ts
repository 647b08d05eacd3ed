import * as z from 'zod';
import { parseArgument, textArgument } from '../../base/arguments.js';
import { requireHuman } from '../../base/operator.js';
import type { Context } from '../context.js';
import { statesTagged } from '../engine/actor-kind.js';
import { ActorReader } from '../engine/actor-reader.js';
import { Overlay } from '../engine/overlay.js';
import { actorPages } from '../engine/pages.js';
import type { ActorRow } from '../engine/store.js';
import type { StoreDraft } from '../engine/store-upkeep.js';
import { promptKind } from '../prompts/prompt-kind.js';
import { endOwnerships, type EndedWork } from './end-ownerships.js';
import type { ExportResult } from './export.js';
import { migrateRows } from './migration/migrate.js';
import { readExport, type Bytes } from './read-export.js';
import { transactionContext, withUpkeep } from './upkeep.js';

/** It also counts what was under way in the old store, and may still be. */
export interface ImportResult extends ExportResult, EndedWork {}

const stream = z.custom(
  (value) => typeof value === 'object' && value !== null && Symbol.asyncIterator in value,
);
const origin = z.union([textArgument, stream], 'must be a path or a readable stream');

/** @internal */
export async function importStore(context: Context, from: string | Bytes): Promise<ImportResult> {
  const { operator, exportFiles, closing } = context;
  requireHuman(operator, 'import');
  parseArgument(origin, from, 'the source');
  const result = {
    actors: 0,
    events: 0,
    unknownCalls: 0,
    lostJobs: 0,
    lostAttempts: 0,
    restartedActivities: 0,
  };
  await withUpkeep(context, (upkeep) =>
    upkeep.load(async (draft) => {
      const source = typeof from === 'string' ? exportFiles.read(from) : from;
      const { header, ...counts } = await readExport(source, draft, closing);
      const now = Math.floor(context.engine.clock.now());
      let head = await migrateRows(draft, { format: header.version, head: header.lastSeq, now });
      await indexAudiences(context, draft);
      const ended = await endOwnerships(context, draft, async (plan) => {
        const overlay = new Overlay(draft, head);
        await plan(overlay);
        await draft.write(overlay.changes);
        head = overlay.nextSeq - 1;
      });
      Object.assign(result, counts, ended);
      return head;
    }),
  );
  return result;
}

/** An export has rows alone, and an audience of several names lies beside its row. */
async function indexAudiences(context: Context, draft: StoreDraft): Promise<void> {
  const reader = new ActorReader(draft, transactionContext(context));
  const states = statesTagged(promptKind.machine, 'needsHuman');
  for await (const page of actorPages(draft, { kind: promptKind.machine.id, states })) {
    const actors: ActorRow[] = [];
    for (const row of page) {
      try {
        const { audience } = promptKind.index((await reader.decode(promptKind, row)).snapshot);
        if (audience) actors.push({ ...row, audience });
      } catch (error) {
        reader.skipIfDamaged(error);
      }
    }
    if (actors.length > 0) await draft.write({ actors, payloads: [], journal: [] });
  }
}
