const FIRST_MS = 1000;
const LONGEST_MS = 60 * 60_000;

/** The wait before users' code that has thrown that many times in a row is tried again. */
export const backOffMs = (failures: number): number => Math.min(FIRST_MS * 2 ** (failures - 1), LONGEST_MS);
