import * as z from 'zod';

const ZONELESS = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?$/;

const offsetMsAt = (epochMs: number) => new Date(epochMs).getTimezoneOffset() * 60_000;

/** Wall-clock time with no zone. Given a zone, voicemode throws, or never sees the time pass. */
export function toLocalTime(epochMs: number): string {
  return new Date(epochMs - offsetMsAt(epochMs)).toISOString().slice(0, -1);
}

/** By the present offset: voicemode compares with the wall clock, even in the hour that comes twice. */
export function fromLocalTime(text: string): number {
  return ZONELESS.test(text) ? Date.parse(`${text}Z`) + offsetMsAt(Date.now()) : Date.parse(text);
}

/** A time in one of voicemode's files, as epoch milliseconds. One that cannot be read is absent. */
export const timeField = z.iso
  .datetime({ local: true, offset: true })
  .transform(fromLocalTime)
  .optional()
  .catch(undefined);
