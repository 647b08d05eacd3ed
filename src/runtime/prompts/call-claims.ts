import type { WaitLimit } from '../../base/wait-limit.js';
import type { Owner } from '../../machines/owner.js';
import { newOwner } from '../engine/lease.js';
import type { Transaction } from '../engine/transaction.js';
import { untilCommitted } from '../engine/until-committed.js';
import type { StoredPrompt } from './prompt-kind.js';
import type { SessionContext } from './session-context.js';

/** The right to run a call, once it is on disk. */
export interface CallClaim {
  claimed: StoredPrompt;
  runner: Owner;
}

/** Claims an approved call within a commit that is under way, or leaves it to be claimed afterwards. */
export type Claimer = (tx: Transaction, approved: StoredPrompt) => Promise<CallClaim | undefined>;

/** A claim that is stored after its caller has gone is given back. */
export function claimCall(
  session: SessionContext,
  approved: StoredPrompt,
  runner: Owner,
  waitLimit: WaitLimit,
) {
  return session.engine.execute((tx) => tx.sendTo(approved, { type: 'claim', runner }), {
    waitLimit,
    undo: () => giveBack(session, { claimed: approved, runner }),
  });
}

/**
 * For a call that a rule or a grant allows, which so needs two commits and not three. A human's approval always has
 * its own: a crash just after it must leave the call approved, and not unknown.
 */
export function claimerFor({ engine, draining }: SessionContext): Claimer {
  let runner: Owner | undefined;
  // Naming this process can take a moment, which no transaction waits for. A fault shows again in `claimCall`.
  newOwner(engine).then(
    (owner) => (runner = owner),
    () => {},
  );
  return async (tx, approved) => {
    if (!runner || draining.aborted) return undefined;
    const { actor, receipt } = await tx.sendTo(approved, { type: 'claim', runner });
    return receipt?.status === 'recorded' ? { claimed: actor, runner } : undefined;
  };
}

export function giveBack(session: SessionContext, { claimed, runner }: CallClaim): void {
  void untilCommitted(session, () =>
    session.engine.report(claimed, { type: 'unclaim', token: runner.token }),
  );
}
