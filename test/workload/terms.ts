/** The workload's durations, in beats. `patience` stretches the limits that a slow machine must not reach. */
export function termsFor({ beatMs, patience = 1, treesPerEra = 3 }) {
  const terms = {
    beatMs,
    /** Every call has this input, so that its key alone tells it from the others. */
    input: { amount: 1 },
    poolSize: 2,
    /** How many names there are for them. */
    treesPerEra,
    expiryMs: 6 * beatMs,
    escalationMs: 2 * beatMs,
    lapseMs: 8 * beatMs,
    markMs: 4 * beatMs,
    leaseMs: 4.5 * beatMs * patience,
    longestTurnMs: 7 * beatMs * patience,
    windDownMs: 3 * beatMs * patience,
  };
  const lease = terms.leaseMs;
  const config = {
    rules: [{ allow: 'allow' }, { deny: 'deny' }],
    prompts: { expiresIn: terms.expiryMs, lapsesIn: terms.lapseMs, lease },
    conch: {
      wait: 8 * beatMs,
      grant: 2 * beatMs,
      hold: 2 * beatMs,
      awaiting: terms.markMs,
      lease: 2 * lease,
      remoteLease: lease,
      longestTurn: terms.longestTurnMs,
    },
    jobs: { concurrency: terms.poolSize, grace: beatMs * patience, lease },
    actors: { concurrency: 2, tries: 2, lease },
    board: {
      concurrency: 2,
      lease,
      windDown: terms.windDownMs,
      coolDown: beatMs,
      recoveries: 1,
      rateLimits: 1,
      rateLimitWait: beatMs,
    },
  };
  return { ...terms, config };
}
