import { parseRow } from '../engine/actor-codec.js';
import type { PersistedSnapshot } from '../engine/step.js';
import type { ActorRow } from '../engine/store.js';

/** A built-in actor's snapshot, for onlookers. Whoever has an owner's token can act as that owner. */
export function withTokensHidden(row: ActorRow): PersistedSnapshot {
  const { persisted } = parseRow(row);
  return { ...persisted, context: JSON.parse(JSON.stringify(persisted.context, hideToken)) };
}

/** A conch's numbered turns are no secret: the journal shows them. */
function hideToken(key: string, value: unknown): unknown {
  return key === 'token' && typeof value === 'string' ? 'hidden' : value;
}
