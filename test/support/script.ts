import { InvalidArgumentError } from 'commander';

/** Reads a flag of a script. Seeds have 31 bits, and nothing else needs more. */
export const wholeNumber = (least) => (text) => {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) < 2 ** 31) return Number(text);
  throw new InvalidArgumentError(`Write a whole number from ${least} to ${2 ** 31 - 1}, in digits alone.`);
};

export function printCounts(counts) {
  for (const what of Object.keys(counts).sort()) console.log(`${String(counts[what]).padStart(10)}  ${what}`);
}
