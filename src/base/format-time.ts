const UNITS_MS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['m', 60_000],
  ['s', 1000],
] as const;

/** For people: the largest unit and the one below it, rounded down, as in `4m59s`, `2h` or `7d`. */
export function formatDuration(ms: number): string {
  for (const [index, [unit, unitMs]] of UNITS_MS.entries()) {
    if (ms < unitMs) continue;
    const whole = `${Math.floor(ms / unitMs)}${unit}`;
    const below = UNITS_MS[index + 1];
    const rest = ms % unitMs;
    return below && rest >= below[1] ? `${whole}${Math.floor(rest / below[1])}${below[0]}` : whole;
  }
  return ms >= 1 ? `${Math.floor(ms)}ms` : '0s';
}

/** A time in ISO 8601, with its zone. */
export type IsoTime = string;

export const isoTime = (epochMs: number): IsoTime => new Date(epochMs).toISOString();
