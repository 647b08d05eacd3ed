export const USAGE_MEASURES = ['inputTokens', 'outputTokens', 'costUsd'] as const;

/** What a worker has used. A measure that it did not report is absent, which is not the same as 0. */
export interface Usage {
  inputTokens?: number;
  outputTokens?: number;
  costUsd?: number;
}

/** The usage of several attempts. A measure that none of them reported is absent. */
export interface UsageSum extends Usage {
  /** The measures that only some of them reported, so that the true sum may be higher. */
  partial?: (keyof Usage)[];
}

/** A part that is absent reported nothing. */
export function sumUsage(parts: readonly (UsageSum | undefined)[]): UsageSum {
  const sum: UsageSum = {};
  for (const measure of USAGE_MEASURES) {
    const known = parts.flatMap((part) => part?.[measure] ?? []);
    if (known.length === 0) continue;
    // Rounded, or 0.1 and 0.2 dollars would make 0.30000000000000004.
    sum[measure] = Number(known.reduce((total, amount) => total + amount).toFixed(9));
    if (known.length < parts.length || parts.some((part) => part?.partial?.includes(measure)))
      (sum.partial ??= []).push(measure);
  }
  return sum;
}
