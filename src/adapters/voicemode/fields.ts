import * as z from 'zod';
import { codeOf } from '../os/system-calls.js';

// The fields that voicemode's lock file and its queue have in common: a signature, a pid and times.

/** Marks a payload or a place in line as ours. It goes under the key `handraise`, which voicemode ignores. */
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

/** Judges by the bare pid, as voicemode does, so that both sides agree on what is stale. */
export function isRunning(pid: number | undefined): boolean {
  // To `kill`, zero and the negative numbers mean whole groups.
  if (pid === undefined || pid <= 0) return false;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

const ZONELESS = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?$/;

const offsetMsAt = (epochMs: number) => new Date(epochMs).getTimezoneOffset() * 60_000;

/** Wall-clock time with no zone. Given a zone, voicemode throws, or never sees the time pass. */
export function toLocalTime(epochMs: number): string {
  return new Date(epochMs - offsetMsAt(epochMs)).toISOString().slice(0, -1);
}

/** Uses the present offset: voicemode compares with the wall clock, even in the hour that comes twice. */
export function fromLocalTime(text: string): number {
  return ZONELESS.test(text) ? Date.parse(`${text}Z`) + offsetMsAt(Date.now()) : Date.parse(text);
}

/** A time in one of voicemode's files, as epoch milliseconds. One that cannot be read is absent. */
export const timeField = z.iso
  .datetime({ local: true, offset: true })
  .transform(fromLocalTime)
  .optional()
  .catch(undefined);
