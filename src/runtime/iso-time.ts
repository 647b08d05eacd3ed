/** A time in ISO 8601, with its zone. */
export type IsoTime = string;

export const isoTime = (epochMs: number): IsoTime => new Date(epochMs).toISOString();
