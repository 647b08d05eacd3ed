import type { Usage, UsageSum } from '../index.js';
import { formatDollars } from '../base/format-usage.js';

/** As in `1,200 tokens in, 80 out, at least $0.02`. Nothing if no measure is known. */
export function usageInWords(usage: UsageSum | undefined): string | undefined {
  const { inputTokens, outputTokens, costUsd, partial = [] } = usage ?? {};
  if ((inputTokens ?? outputTokens ?? costUsd) === undefined) return undefined;
  const bound = (measure: keyof Usage) => (partial.includes(measure) ? 'at least ' : '');
  const tokens = (measure: keyof Usage, amount: number | undefined) =>
    amount === undefined ? 'unknown' : `${bound(measure)}${amount.toLocaleString('en')}`;
  return [
    (inputTokens ?? outputTokens) === undefined
      ? 'tokens unknown'
      : `${tokens('inputTokens', inputTokens)} tokens in, ${tokens('outputTokens', outputTokens)} out`,
    costUsd === undefined ? 'cost unknown' : `${bound('costUsd')}${formatDollars(costUsd)}`,
  ].join(', ');
}
