import * as z from 'zod';
import type { Duration, RequestOptions, Session } from '../../index.js';
import { functionArgument, parseArgument, requestOptions, storedDurationMs } from '../../internal.js';
import type { ModelCall, RequestOf } from './call-request.js';

/** A value, or a function that finds it for each call, so that tools can be wrapped once for every conversation. */
export type PerCall<Value, Context> = Value | ((context: Context) => Value);

/** What `guardTools` takes for every framework. */
export interface SharedOptions<Context, Call = ModelCall<Context>> extends Pick<
  RequestOptions,
  'expiresIn' | 'conch' | 'onOpen'
> {
  /** One for each conversation: keys count within it. */
  session: PerCall<Session, Context>;
  /**
   * While a human thinks, the call waits in this process (the default), or the run suspends and returns. With `defer`
   * the model is told that the call is pending and goes on, and `runDeferred` runs it.
   */
  mode?: 'wait' | 'suspend' | 'defer';
  /** Gives one call its own key, approvers and more. It may be asked several times, and must say the same. */
  request?: RequestOf<Call>;
  /** How long an approval stays good while nobody runs the call. */
  lapsesIn?: Duration;
  /** What the human reads. By default, the tool's name. */
  title?: (call: { tool: string; input: unknown }) => string;
  /** Withdraws these tools' prompts. Unlike the run's own signal, it does so after the run has suspended too. */
  signal?: AbortSignal | undefined;
}

/** @internal */
export const sessionOption = z.custom(
  (value) => typeof value === 'object' && value !== null && 'guard' in value,
  'must be a session, such as hr.session(conversationId)',
);

/** @internal */
export const turnOption = z.union(
  [z.string().min(1), z.number()],
  "must name the user's turn, as text or a number",
);

/** @internal */
export const perCall = (option: z.ZodType, message: string) => z.union([option, functionArgument], message);

/** @internal */
export const sharedOptions = requestOptions
  .pick({ expiresIn: true, conch: true, onOpen: true, signal: true })
  .extend({
    session: perCall(sessionOption, 'must be a session, or a function that gives one'),
    mode: z.enum(['wait', 'suspend', 'defer']).optional(),
    request: functionArgument.optional(),
    lapsesIn: requestOptions.shape.expiresIn,
    title: functionArgument.optional(),
  });

/**
 * At once, because a request that is refused later is reported to the model and not to the programmer.
 * @internal
 */
export function checkOptions(
  schema: z.ZodType<{ expiresIn?: Duration | undefined; lapsesIn?: Duration | undefined }>,
  options: unknown,
): void {
  const { expiresIn, lapsesIn } = parseArgument(schema, options, 'options');
  if (expiresIn !== undefined) storedDurationMs(expiresIn, 'options.expiresIn');
  if (lapsesIn !== undefined) storedDurationMs(lapsesIn, 'options.lapsesIn');
}
