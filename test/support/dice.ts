import { createHash } from 'node:crypto';

/** Gives whole numbers below `sides`. The same seed gives the same ones. */
export function dice(seed) {
  let rolls = 0;
  return (sides) => createHash('sha256').update(`${seed}/${rolls++}`).digest().readUInt32BE() % sides;
}
