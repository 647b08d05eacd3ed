import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { inject, onTestFinished } from 'vitest';

/** The built form of `test/programs/NAME.ts`. */
export const programPath = (name) => join(inject('programs'), `${name}.mjs`);

/** Runs a program that talks in lines of JSON, perhaps `under` another command. It is killed when the test ends. */
export function startProgram(name, args = [], { under = [], ...options } = {}) {
  const [command, ...words] = [...under, process.execPath, programPath(name), ...args];
  const child = spawn(command, words, {
    stdio: ['pipe', 'pipe', 'inherit'],
    ...options,
  });
  const exited = once(child, 'exit').then(([code, signal]) => ({ code, signal }));
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const kill = () => {
    child.kill('SIGKILL');
    return exited;
  };
  onTestFinished(kill);
  return {
    child,
    exited,
    kill,
    send: (message) => child.stdin.write(`${JSON.stringify(message)}\n`),
    async next() {
      const { done, value } = await lines.next();
      if (done) throw new Error(`${name} ended (${JSON.stringify(await exited)}) before its next line`);
      return JSON.parse(value);
    },
  };
}
