/** For people, as in `$1,204.50` or `$0.0031`. */
export function formatDollars(dollars: number): string {
  const isSmall = dollars > 0 && dollars < 0.1;
  const digits = isSmall ? { minimumSignificantDigits: 2, maximumSignificantDigits: 2 } : {};
  return dollars.toLocaleString('en', { style: 'currency', currency: 'USD', ...digits });
}

export const formatTokens = (tokens: number): string => `${tokens.toLocaleString('en')} tokens`;
