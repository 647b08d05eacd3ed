import * as z from 'zod';
import { HandraiseError, type Approvers, type Duration, type RequestKey } from '../../index.js';
import { parseArgument, requestOptions, toError } from '../../internal.js';

/** A call as `request` sees it. `context` is whatever the framework hands to a tool. */
export interface ModelCall<Context = unknown> {
  tool: string;
  /** As the tool's schema parses it. */
  input: unknown;
  callId: string | undefined;
  context: Context;
}

/** What `request` may say of one call. Each field counts in place of the option with its name. */
export interface CallRequest {
  /**
   * Names the call's effect within its session and tool, such as an order's number. One call with it runs, whatever
   * ids and input a model that is asked again comes up with.
   */
  key?: RequestKey | undefined;
  title?: string | undefined;
  /** For your own use. It is stored as the prompt's `meta`, beside `callId`. */
  meta?: Record<string, unknown> | undefined;
  approvers?: Approvers | undefined;
  requester?: string | undefined;
  editable?: boolean | undefined;
  expiresIn?: Duration | undefined;
  lapsesIn?: Duration | undefined;
}

export type RequestOf<Call> = (call: Call) => CallRequest | undefined | PromiseLike<CallRequest | undefined>;

const taken = z.undefined('is a name that handraise uses there. Choose another').optional();

/** The guard checks the values. */
const callRequest = z
  .strictObject({
    key: requestOptions.shape.key.unwrap().unwrap(),
    title: z.unknown(),
    meta: z.looseObject({ key: taken, anchor: taken }),
    approvers: z.unknown(),
    requester: z.unknown(),
    editable: z.unknown(),
    expiresIn: z.unknown(),
    lapsesIn: z.unknown(),
  })
  .partial()
  .optional();

/**
 * A model's input can make the app's function throw, so that refuses the call and does not end the run.
 * @internal
 */
export async function askApp<Call>(request: RequestOf<Call>, call: Call): Promise<CallRequest> {
  let given: CallRequest | undefined;
  try {
    given = await request(call);
  } catch (cause) {
    throw new HandraiseError('invalid_argument', `options.request threw: ${toError(cause).message}`, {
      cause,
    });
  }
  parseArgument(callRequest, given, 'options.request()');
  return given ?? {};
}
