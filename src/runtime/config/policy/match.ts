/** Whether a rule applies. `maybe` stops an allow, and turns a deny into a question for a human. */
export type Match = 'yes' | 'maybe' | 'no';

export function anyOf(matches: Match[]): Match {
  if (matches.includes('yes')) return 'yes';
  return matches.includes('maybe') ? 'maybe' : 'no';
}

export function allOf(matches: Match[]): Match {
  if (matches.includes('no')) return 'no';
  return matches.includes('maybe') ? 'maybe' : 'yes';
}
