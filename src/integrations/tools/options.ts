import * as z from 'zod';
import { HandraiseError, type RequestOptions, type Session } from '../../index.js';

/** A value, or a function that finds it for each call, so that tools can be wrapped once for every conversation. */
export type PerCall<Value, Context> = Value | ((context: Context) => Value);

/** What `guardTools` takes for every framework. */
export interface SharedOptions<Context> extends Pick<RequestOptions, 'expiresIn' | 'conch' | 'onOpen'> {
  /** One for each conversation: keys count within it. */
  session: PerCall<Session, Context>;
  /** While a human thinks, the call waits in this process (the default), or the run suspends and returns. */
  mode?: 'wait' | 'suspend';
  /** What the human reads. By default, the tool's name. */
  title?: (call: { tool: string; input: unknown }) => string;
  /** Withdraws these tools' prompts. Unlike the run's own signal, it does so after the run has suspended too. */
  signal?: AbortSignal | undefined;
}

const aFunction = z.custom((value) => typeof value === 'function', 'must be a function');

export const sessionOption = z.custom(
  (value) => typeof value === 'object' && value !== null && 'guard' in value,
  'must be a session, such as hr.session(conversationId)',
);

export const turnOption = z.union(
  [z.string().min(1), z.number()],
  "must name the user's turn, as text or a number",
);

export const perCall = (option: z.ZodType, message: string) => z.union([option, aFunction], message);

/** Those that go into a request as they are get their check there. */
export const sharedOptions = z.strictObject({
  session: perCall(sessionOption, 'must be a session, or a function that gives one'),
  mode: z.enum(['wait', 'suspend']).optional(),
  title: aFunction.optional(),
  signal: z.instanceof(AbortSignal).optional(),
  onOpen: aFunction.optional(),
  expiresIn: z.unknown().optional(),
  conch: z.unknown().optional(),
});

export function checkOption(schema: z.ZodType, value: unknown, name: string): void {
  const [issue] = schema.safeParse(value).error?.issues ?? [];
  if (issue)
    throw new HandraiseError('invalid_argument', `${[name, ...issue.path].join('.')}: ${issue.message}.`);
}
