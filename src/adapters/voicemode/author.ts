import * as z from 'zod';
import { hasErrno } from './small-file.js';

/** Whose a payload or a place in line is. It goes under the key `handraise`, which voicemode ignores. */
export interface Signature {
  store: string;
  conch: string;
}

export const signatureField = z
  .object({ store: z.string(), conch: z.string(), turn: z.int() })
  .optional()
  .catch(undefined);

/** The turn that a file was written for, if it is of this store and this conch. */
export function turnOf(found: z.output<typeof signatureField>, { store, conch }: Signature) {
  return found?.store === store && found.conch === conch ? found.turn : undefined;
}

/** By the bare pid, as voicemode judges it, so that both sides agree on what is stale. */
export function isRunning(pid: number | undefined): boolean {
  // To `kill`, zero and the negative numbers mean whole groups.
  if (pid === undefined || pid <= 0) return false;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return hasErrno(error, 'EPERM');
  }
}
