import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { GuardedFunction } from 'handraise';
import { isolatedEnvironment } from './scratch-repository.js';

export interface ShellInput {
  command: [program: string, ...args: string[]];
}

export type ShellTool = GuardedFunction<ShellInput, string>;

/** A human may edit the input while approving. handraise holds the edit to this. */
export const shellSchema = {
  type: 'object',
  required: ['command'],
  properties: { command: { type: 'array', minItems: 1, items: { type: 'string' } } },
};

/** Runs a command in the repository and gives its output. No shell reads it, so what was approved is what runs. */
export function shellTool(repository: string): ShellTool {
  return async ({ command: [program, ...args] }, call) => {
    // With `call.env`, handraise refuses a command that tries to answer the agent's own prompts.
    const env = { ...isolatedEnvironment(repository), ...call.env };
    const running = promisify(execFile)(program, args, { cwd: repository, env, signal: call.signal });
    const { pid } = running.child;
    // If the agent dies and the command lives on, the call still counts as running, and cannot be retried.
    const [{ stdout }] = await Promise.all([running, pid && call.adopt(pid)]);
    return stdout.trimEnd();
  };
}
