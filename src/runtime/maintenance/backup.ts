import { parseArgument, textArgument } from '../../base/arguments.js';
import type { Context } from '../context.js';
import { exportStore } from './export.js';
import { withUpkeep } from './upkeep.js';

export interface BackupResult {
  /** A SQLite store is copied as a database, to put in its place. A store on a server has no file, and is exported. */
  format: 'sqlite' | 'export';
  actors: number;
}

/** @internal */
export async function backUp(context: Context, path: string): Promise<BackupResult> {
  parseArgument(textArgument, path, 'the path');
  const copy = await withUpkeep(context, async (upkeep) => upkeep.copyTo?.(path, context.closing));
  if (copy) return { format: 'sqlite', actors: copy.actors };
  return { format: 'export', actors: (await exportStore(context, path)).actors };
}
