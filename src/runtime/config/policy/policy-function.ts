import * as z from 'zod';
import { describeIssues } from '../../../base/arguments.js';
import { toError } from '../../../base/error.js';
import { limits } from '../../../base/limits.js';
import { approversSchema, type Approvers } from './approvers.js';
import type { HostJudge } from './policy.js';
import type { Effect } from './rule.js';

/** A call, as a policy function is asked about it. */
export interface PolicyCall {
  tool: string;
  /** The requested input, or a human's edit of it. */
  input: unknown;
  session: string;
  requester?: string;
}

/**
 * Says what rules cannot. It may be asked several times about one call, and must answer at once, with no promise.
 * `undefined` leaves the call to the rules. If it throws, the call is denied.
 * @example
 * const policy: PolicyFunction = ({ tool, requester }) =>
 *   tool === 'deploy' && requester !== 'ada' ? { effect: 'ask', approvers: { group: 'leads' } } : undefined;
 */
export type PolicyFunction = (
  call: PolicyCall,
) =>
  | Effect
  | { effect: 'allow' | 'deny'; reason?: string }
  | { effect: 'ask'; approvers?: Approvers }
  | undefined;

const verdict = z.lazy(() =>
  z.preprocess(
    (given) => (typeof given === 'string' ? { effect: given } : given),
    z
      .discriminatedUnion(
        'effect',
        [
          z.strictObject({ effect: z.enum(['allow', 'deny']), reason: z.string().optional() }),
          z.strictObject({ effect: z.literal('ask'), approvers: approversSchema.optional() }),
        ],
        'must be allow, ask, deny or undefined, or an object with such an `effect`',
      )
      .optional(),
  ),
);

/** @internal A fault denies the call: asking instead would let one person approve what may have needed several. */
export function judgeBy(policy: PolicyFunction, warn: (warning: Error) => void): HostJudge {
  return (call) => {
    try {
      const said = verdictOf(policy({ ...call, input: structuredClone(call.input) }));
      if (!said) return undefined;
      if (said.effect === 'ask')
        return { effect: 'ask', doubtful: false, approvers: said.approvers && [said.approvers] };
      const reason = said.reason || `${said.effect === 'allow' ? 'Allowed' : 'Denied'} by the policy.`;
      return { effect: said.effect, reason: reason.slice(0, limits.titleBytes) };
    } catch (cause) {
      const message = `The policy function failed, so a call of ${call.tool} is denied: ${toError(cause).message}`;
      warn(new Error(message, { cause }));
      return { effect: 'deny', reason: 'Denied, because the policy could not judge it.' };
    }
  };
}

function verdictOf(given: unknown): z.output<typeof verdict> {
  if (given instanceof Promise) {
    given.catch(() => {});
    throw new Error('It gave a promise, and must answer at once. Look up what it needs before the call.');
  }
  const result = verdict.safeParse(given);
  if (!result.success) throw new Error(`${describeIssues(result.error, 'its result')}.`);
  return result.data;
}
