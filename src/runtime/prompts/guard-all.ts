import * as z from 'zod';
import { durationArgument, parseArgument } from '../../base/arguments.js';
import { durationMs, type Duration } from '../../base/duration.js';
import { HandraiseError, type ErrorCode } from '../../base/error.js';
import { randomId } from '../../base/random-id.js';
import { Deadline } from './deadline.js';
import type { GuardOutcome } from './outcomes.js';
import type { GuardRequest } from './request.js';
import type { GuardedFunction } from './runner.js';
import type { SessionContext } from './session-context.js';

export interface GuardedCall<Input = unknown, Value = unknown> extends GuardRequest<Input> {
  run: GuardedFunction<Input, Value>;
}

/** These are thrown before the call has run. After any other fault it may have, and `failed` would invite a repeat. */
const FAULTS_OF_THE_CALL: ErrorCode[] = ['invalid_argument', 'limit_exceeded', 'deadlock'];

const guardAllOptions = z.strictObject({ deadline: durationArgument.optional() });

/** @internal */
export async function guardAll(
  session: SessionContext,
  calls: readonly GuardedCall[],
  options: { deadline?: Duration },
  guard: (call: GuardedCall) => Promise<GuardOutcome>,
): Promise<GuardOutcome[]> {
  parseArgument(z.array(z.looseObject({})), calls, 'calls');
  const { deadline: limit } = parseArgument(guardAllOptions, options, 'options');
  const guardEach = async () => (await Promise.allSettled(calls.map((call) => guard(call)))).map(outcomeOf);
  if (limit === undefined) return guardEach();

  const deadline = new Deadline(session, durationMs(limit, 'deadline'));
  return deadline.run(guardEach).finally(() => deadline.stop());
}

function outcomeOf(result: PromiseSettledResult<GuardOutcome>): GuardOutcome {
  if (result.status === 'fulfilled') return result.value;
  const error: unknown = result.reason;
  if (!(error instanceof HandraiseError && FAULTS_OF_THE_CALL.includes(error.code))) throw error;
  return { id: randomId(), status: 'failed', replayed: false, error };
}
