import { writeSync } from 'node:fs';

/** Written at once, so that a line is never lost to the kill that follows it. */
export const say = (message) => void writeSync(1, `${JSON.stringify(message)}\n`);

/** The one argument of a program is its options, as JSON. */
export const options = JSON.parse(process.argv[2]);

/** A step at which a test may have the program die, as by `kill -9`, with the option `dieAt`. */
export function reach(step) {
  if (step === options.dieAt) process.kill(process.pid, 'SIGKILL');
}
