import { closedError, HandraiseError } from '../../base/error.js';
import { fromJsonText } from '../../base/json-text.js';
import { limits } from '../../base/limits.js';
import { currentScope } from '../../base/scope.js';
import { WaitLimit } from '../../base/wait-limit.js';
import { newOwner } from '../engine/lease.js';
import { GaveUp, ifGaveUp } from '../engine/stall.js';
import { untilCommitted } from '../engine/until-committed.js';
import { Asking } from './asking.js';
import { claimCall, claimerFor, giveBack, type CallClaim } from './call-claims.js';
import { vetoOf } from './judging.js';
import type { GuardOutcome, ProposedCall } from './outcomes.js';
import type { StoredPrompt } from './prompt-kind.js';
import { isEdited } from './prompt-payloads.js';
import { byAndReason, stateOf } from './prompt-view.js';
import type { PreparedRequest } from './request.js';
import { CUT_SHORT, Runner, type GuardedFunction } from './runner.js';
import type { SessionContext } from './session-context.js';
import { storedResult } from './stored-outcome.js';
import { WITHDRAWN } from './withdrawals.js';

const isRunning = ({ snapshot }: StoredPrompt) => snapshot.hasTag('owned');

const enclosingCalls = (session: SessionContext) => [...session.inheritedCalls.ids, ...currentScope().calls];

/** Asks, and then either wins the claim and runs the function, or waits for whoever did. */
export async function guard<Input, Value>(
  session: SessionContext,
  request: PreparedRequest,
  fn: GuardedFunction<Input, Value>,
): Promise<GuardOutcome<Value, Input>> {
  if (enclosingCalls(session).length >= limits.nesting) {
    throw new HandraiseError(
      'limit_exceeded',
      `The limit is ${limits.nesting} guarded calls within one another. Look for a call that guards itself with a new key each time.`,
    );
  }
  const callerLimit = WaitLimit.of(session.engine.clock, { wait: request.wait });
  const asking = await Asking.begin(session, request, callerLimit, claimerFor(session));
  if (!(asking instanceof Asking)) return asking;
  const { claim } = asking;
  if (claim) {
    const input = fromJsonText<Input>(request.payloads.input);
    if (!vetoOf(session.policy, claim.claimed.snapshot.context, input)) {
      const ran = await runClaimed(session, asking, claim, fn, input);
      return 'status' in ran ? ran : outcomeOf(session, asking, ran);
    }
    // The policy has changed its mind while the commit waited, and only an unclaimed call can be forbidden.
    giveBack(session, claim);
  }
  return runWhenApproved(session, asking, fn, callerLimit.orUntil(asking.signals));
}

/** The first half of `guard`. */
export async function propose(session: SessionContext, request: PreparedRequest): Promise<ProposedCall> {
  const asking = await Asking.begin(session, request);
  if (!(asking instanceof Asking)) return { id: asking.id, status: 'decided' };
  asking.announceInBackground();
  const { snapshot } = await asking.decided(WaitLimit.of(session.engine.clock, { wait: 0 }));
  return { id: asking.id, status: snapshot.hasTag('undecided') ? 'pending' : 'decided' };
}

/** The second half of `guard`. */
export function runWhenApproved<Input, Value>(
  session: SessionContext,
  asking: Asking,
  fn: GuardedFunction<Input, Value>,
  waitLimit: WaitLimit,
): Promise<GuardOutcome<Value, Input>> {
  return followCall<Input, Value, GuardOutcome<Value, Input>>(session, asking, waitLimit, (approved) =>
    claimAndRun(session, asking, approved, fn, waitLimit),
  );
}

/** Follows a call to its outcome, or to what `claim` makes of an approval. A claim that loses gives the prompt. */
export async function followCall<Input, Value, Won extends { status: string }>(
  session: SessionContext,
  asking: Asking,
  waitLimit: WaitLimit,
  claim: (approved: StoredPrompt) => Promise<Won | StoredPrompt>,
): Promise<Won | GuardOutcome<Value, Input>> {
  let prompt = await asking.decided(waitLimit);
  for (;;) {
    if (prompt.snapshot.hasTag('claimable')) {
      const attempt = await claim(prompt).catch(ifGaveUp);
      // The store has stalled, and the approval stays as it is.
      if (!attempt || (attempt === prompt && asking.isWithdrawn)) return asking.refusal(prompt);
      if ('status' in attempt) return attempt;
      prompt = attempt;
    } else if (isRunning(prompt)) {
      if (enclosingCalls(session).includes(prompt.id)) throw deadlock(prompt);
      prompt = await asking.afterWaiting(
        await session.engine.until(prompt, (latest) => !isRunning(latest), waitLimit),
      );
      if (isRunning(prompt)) break;
    } else break;
  }
  if (!prompt.snapshot.hasTag('undecided')) asking.untie();
  return {
    ...(await outcomeOf<Value>(session, asking, prompt)),
    editedInput: isEdited(prompt) ? await asking.inputOf<Input>(prompt) : undefined,
  };
}

/** Returns the outcome if the function was called here, and otherwise the prompt as it now is. */
async function claimAndRun<Input, Value>(
  session: SessionContext,
  asking: Asking,
  approved: StoredPrompt,
  fn: GuardedFunction<Input, Value>,
  waitLimit: WaitLimit,
): Promise<GuardOutcome<Value, Input> | StoredPrompt> {
  const { engine, closing } = session;
  const input = await asking.inputOf<Input>(approved);
  const runner = await newOwner(engine);

  const veto = vetoOf(session.policy, approved.snapshot.context, input);
  if (veto) return (await engine.within(waitLimit, engine.send(approved, veto))).actor;
  if (asking.isWithdrawn) return asking.afterWaiting(approved);
  // A runtime that is closing begins no call, unless work that it is letting finish needs that. The approval stays.
  if (session.draining.aborted && !currentScope().call && currentScope().jobs.length === 0) {
    await waitLimit.orUntil([closing]).wait(() => () => {});
    if (closing.aborted) throw closedError();
    throw new GaveUp();
  }

  const { actor: claimed, receipt } = await claimCall(session, approved, runner, waitLimit);
  if (receipt?.status !== 'recorded') return claimed;
  return runClaimed(session, asking, { claimed, runner }, fn, input);
}

/** Gives the prompt instead, if the request was withdrawn while its claim was being stored. */
async function runClaimed<Input, Value>(
  session: SessionContext,
  asking: Asking,
  { claimed, runner }: CallClaim,
  fn: GuardedFunction<Input, Value>,
  input: Input,
): Promise<GuardOutcome<Value, Input> | StoredPrompt> {
  const { engine, closing } = session;
  const { token } = runner;
  asking.untie();
  if (closing.aborted) {
    await engine.report(claimed, { type: 'unclaim', token });
    throw closedError();
  }
  if (asking.isWithdrawn) {
    const withdraw = () => engine.report(claimed, { type: 'withdraw', token, reason: WITHDRAWN });
    try {
      return (await withdraw()).actor;
    } catch (error) {
      // Otherwise the call would seem to run for as long as this process lives.
      void untilCommitted(session, withdraw);
      throw error;
    }
  }

  const editedInput = isEdited(claimed) ? structuredClone(input) : undefined;
  const result = await new Runner(session, claimed, runner).run(fn, input, asking.signals);
  const outcome = { id: asking.id, replayed: false, by: claimed.snapshot.context.decision?.by, editedInput };
  return { ...outcome, ...(result ?? { status: 'unknown', reason: CUT_SHORT }) };
}

/** The outcome for a caller that did not run the function. */
async function outcomeOf<Value>(
  { engine }: SessionContext,
  asking: Asking,
  prompt: StoredPrompt,
): Promise<GuardOutcome<Value, never>> {
  const state = stateOf(prompt);
  const replay = { id: asking.id, replayed: true, ...byAndReason(prompt) };
  const result = await storedResult<Value>(engine.stored, prompt);
  if (result) return { ...replay, ...result };
  if (state === 'unknown') return { ...replay, status: state };
  // `cancelled` would promise that nothing ran.
  if (isRunning(prompt) && asking.isWithdrawn)
    return { ...replay, status: 'unknown', reason: 'Another caller is still running it.' };
  return asking.refusal(prompt);
}

function deadlock({ id, snapshot }: StoredPrompt): HandraiseError {
  return new HandraiseError(
    'deadlock',
    `Call ${id} of "${snapshot.context.request.tool}" guards itself, and would wait for its own result. Give the inner call another key.`,
  );
}
