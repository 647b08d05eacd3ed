import * as z from 'zod';
import { parseArgument } from '../../base/arguments.js';
import type { AskOutcome, LimitOutcome } from './outcomes.js';
import {
  keyArgument,
  requestOptions,
  type AskRequest,
  type RequestKey,
  type RequestOptions,
} from './request.js';

export interface LimitRequest extends RequestOptions {
  /** Names the loop. What a human adds to its limit holds across a restart. */
  key: RequestKey;
  /** How many iterations are done: 0 before the first. */
  iteration: number;
  limit: number;
  /** How many more an approval allows. The human may edit it. */
  extendBy?: number;
  title?: string;
}

interface Extension {
  limit: number;
  extendBy: number;
}

const limitRequest = z.lazy(() =>
  requestOptions.extend({
    key: keyArgument,
    iteration: z.int().nonnegative(),
    limit: z.int().nonnegative(),
    extendBy: z.int().positive().optional(),
    title: z.string().optional(),
  }),
);

const extensionSchema = (limit: number) => ({
  type: 'object',
  properties: { limit: { const: limit }, extendBy: { type: 'integer', minimum: 1, maximum: 1e9 } },
  required: ['extendBy'],
  additionalProperties: false,
});

const extension = z.strictObject({ limit: z.int(), extendBy: z.int() });

/** Whether an ask with this input is one of these. Its key, which would say so, is stored only as a digest. */
export const isExtension = (input: unknown): boolean => extension.safeParse(input).success;

/** Each extension is an ordinary keyed prompt, so the limit so far is found by replaying their answers. */
export async function checkLimit(
  ask: (request: AskRequest<Extension>) => Promise<AskOutcome<Extension>>,
  request: LimitRequest,
  defaultExtendBy: number,
): Promise<LimitOutcome> {
  const {
    key,
    iteration,
    limit: firstLimit,
    extendBy = defaultExtendBy,
    title,
    ...options
  } = parseArgument(limitRequest, request, 'request');
  let limit = firstLimit;
  while (iteration >= limit) {
    const outcome = await ask({
      ...options,
      title: title ?? `The limit of ${limit} iterations is reached. Go on for ${extendBy} more?`,
      key: ['iteration limit', JSON.stringify(key)],
      input: { limit, extendBy },
      schema: extensionSchema(limit),
    });
    if (outcome.status !== 'approved') {
      const { input: _, edited: __, ...noGo } = outcome;
      return { ...noGo, limit };
    }
    limit += outcome.input.extendBy;
  }
  return { status: 'approved', limit };
}
