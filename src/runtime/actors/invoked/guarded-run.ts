import { fromJsonText } from '../../../base/json-text.js';
import { runInScope } from '../../../base/scope.js';
import type { Owner } from '../../../machines/owner.js';
import type { Transaction } from '../../engine/transaction.js';
import { vetoOf } from '../../prompts/judging.js';
import { promptKind, type StoredPrompt } from '../../prompts/prompt-kind.js';
import { readEffectiveInput } from '../../prompts/prompt-payloads.js';
import { Runner, type GuardedFunction } from '../../prompts/runner.js';
import type { SessionContext } from '../../prompts/session-context.js';

export interface ClaimedCall {
  prompt: StoredPrompt;
  runner: Owner;
  input: string | undefined;
}

/** Claims an approved call, unless the policy of this process stops it, or the prompt's chart refuses. */
export async function claimCall(
  tx: Transaction,
  { policy }: Pick<SessionContext, 'policy'>,
  id: string,
  runner: Owner,
): Promise<ClaimedCall | undefined> {
  const approved = await tx.get(promptKind, id);
  if (!approved) return undefined;
  const input = await readEffectiveInput(tx, approved);
  const veto = vetoOf(policy, approved.snapshot.context, fromJsonText(input));
  const { actor: prompt, receipt } = await tx.send(approved, veto ?? { type: 'claim', runner });
  return receipt?.status === 'recorded' ? { prompt, runner, input } : undefined;
}

/**
 * Runs a guarded function for a machine. When `left` aborts, so does the function's signal, and yet the call stays
 * `running` until the function ends: its result is the truth, and a new entry of the state may be waiting for it.
 */
export async function runCall(
  session: SessionContext,
  { prompt, runner, input }: ClaimedCall,
  fn: GuardedFunction<never, unknown>,
  left: AbortSignal,
): Promise<void> {
  if (session.closing.aborted) {
    await session.engine.report(prompt, { type: 'unclaim', token: runner.token });
    return;
  }
  const gaveUp = new AbortController();
  const heeding: GuardedFunction<never, unknown> = async (approved, call) => {
    const signal = AbortSignal.any([call.signal, left]);
    try {
      const scope = { signals: [signal], call: { id: call.id, signal } };
      return await runInScope(scope, () => fn(approved, { ...call, signal }));
    } catch (error) {
      // A throw after an abort says that the function stopped, not how far it got.
      if (left.aborted) gaveUp.abort(left.reason);
      throw error;
    }
  };
  await new Runner(session, prompt, runner).run(heeding, fromJsonText<never>(input), [gaveUp.signal]);
}
