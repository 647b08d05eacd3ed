import { hasCode, type HandraiseError } from '../../base/error.js';
import { chartKind } from '../actors/chart-kind.js';
import { taskKind } from '../board/task-kind.js';
import { damagedActor, parseRow } from '../engine/actor-codec.js';
import { isOfKind, type ActorKind } from '../engine/actor-kind.js';
import { ActorReader, type ReaderContext } from '../engine/actor-reader.js';
import type { ActorRow, StoreReader } from '../engine/store.js';
import { builtInKinds } from '../kinds.js';
import { promptKind } from '../prompts/prompt-kind.js';
import { viewPrompt } from '../prompts/prompt-view.js';

const KINDS = new Map<string, ActorKind>([...builtInKinds, chartKind].map((kind) => [kind.machine.id, kind]));

export const isOwnKind = (kind: string): boolean => KINDS.has(kind);

/** What is wrong with the actor, if anything. Without a user's machine, only the form of its row can be judged. */
export async function damageTo(
  row: ActorRow,
  rows: StoreReader,
  context: ReaderContext,
): Promise<HandraiseError | undefined> {
  const kind = KINDS.get(row.kind);
  try {
    if (!kind) return void parseRow(row);
    const actor = context.codec.decode(kind, row);
    const reader = new ActorReader(rows, context);
    if (isOfKind(actor, promptKind)) await viewPrompt(reader, actor);
    if (isOfKind(actor, taskKind)) await reader.json(actor, 'body');
    return undefined;
  } catch (error) {
    if (!kind) return damagedActor(row, error);
    if (hasCode(error, 'actor_damaged')) return error;
    throw error;
  }
}
