// The session of a command that has no --session.
import { createHash, randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import type { Rule } from '../index.js';
import { fromJsonText } from '../internal.js';

/**
 * For a command on a conch. A prompt joins the turn of its own session, so unrelated commands must not share one.
 * A key finds its prompt only within a session, so the same key gives the same session.
 */
export function ownSession(key?: string): string {
  const bytes = key === undefined ? randomBytes(4) : createHash('sha256').update(key).digest();
  return `cli-${bytes.toString('hex', 0, 4)}`;
}

/** The session of the worker that this command runs inside. It is what ties a prompt to the worker's task. */
export const workerSession = (): string | undefined => process.env.HANDRAISE_SESSION || undefined;

/** Whether this command runs inside an agent that `handraise work` drives. */
export const isDriven = (): boolean => Boolean(process.env.HANDRAISE_DRIVEN);

/** For a driven agent: the rules that the program which runs its dispatcher has added to the config's. */
export const dispatchersRules = (): Rule[] => fromJsonText<Rule[]>(process.env.HANDRAISE_BINDING_RULES) ?? [];

/** For an MCP server. It is the same after a restart, so that a pending id still finds its prompt. */
export function folderSession(): string {
  return `mcp-${createHash('sha256').update(`${hostname()}:${process.cwd()}`).digest('hex').slice(0, 8)}`;
}
