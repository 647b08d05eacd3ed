import type { ConchClient } from '../conch/conch-client.js';
import type { CallForm } from '../config/policy/call-reading.js';
import type { Place } from '../config/policy/place.js';
import type { Context } from '../context.js';
import type { ActorReader } from '../engine/actor-reader.js';
import { openJobWait } from '../jobs/enclosing-jobs.js';
import { HumanWaitLedger } from './human-wait-ledger.js';
import type { StoredPrompt } from './prompt-kind.js';
import type { PreparedRequest } from './request.js';
import { Withdrawals } from './withdrawals.js';

/** The runtime's context, with one session's name and what all sessions share. */
export interface SessionContext extends Context {
  name: string;
  interactive: boolean;
  /** How `policy` reads this session's calls, if a framework has said. */
  callForm?: CallForm;
  /** Where its calls are made, if it is a coding agent's. */
  place?: Place | undefined;
  ledger: HumanWaitLedger;
  withdrawals: Withdrawals;
  /** Requests that wait for this process's identity, and are not yet queued. Cancelling takes them out. */
  unstored: Set<PreparedRequest>;
  conchClient(name: string): ConchClient;
  /** Whether a task's attempts ask in the session. A user's session may have a name that only looks so. */
  belongsToTask(reader: ActorReader, session: string): Promise<boolean>;
  /** Warns if the prompt is for a chat channel that nothing serves. It never rejects. Absent if there is no channel. */
  warnIfUnserved: ((prompt: StoredPrompt) => Promise<void>) | undefined;
}

/** Call it once for a runtime. */
export function sessionContexts(
  context: Context,
  features: Pick<SessionContext, 'conchClient' | 'belongsToTask' | 'warnIfUnserved'>,
): (name: string, interactive: boolean) => SessionContext {
  const shared = {
    ...context,
    ledger: new HumanWaitLedger(context.engine.clock),
    withdrawals: new Withdrawals(context),
    unstored: new Set<PreparedRequest>(),
    ...features,
  };
  return (name, interactive) => ({ name, interactive, ...shared });
}

/** Counts a human wait for the session, and for the jobs that the caller is inside. Returns a function that closes it. */
export function openHumanWait(session: SessionContext, expiresInMs: number): () => void {
  const closers = [session.ledger.openWindow(session.name, expiresInMs), openJobWait(session, expiresInMs)];
  return () => closers.forEach((close) => close());
}
