import { createHash, randomBytes } from 'node:crypto';

/**
 * The session of a command that names none, on a conch. A prompt joins the turn of its own session, so
 * strangers must not share one. A key finds its prompt only within a session, so it always gives the same.
 */
export function ownSession(key?: string): string {
  const bytes = key === undefined ? randomBytes(4) : createHash('sha256').update(key).digest();
  return `cli-${bytes.toString('hex', 0, 4)}`;
}

/** The session of the worker that this command runs inside. It is what ties a prompt to the worker's task. */
export const workerSession = (): string | undefined => process.env.HANDRAISE_SESSION || undefined;
