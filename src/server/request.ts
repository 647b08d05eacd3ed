import type { Context } from 'hono';
import * as z from 'zod';
import type { WaitOptions } from '../index.js';
import { durationMs, parseArgument, parseExactJson, toError } from '../internal.js';
import { isRecord } from '../text/describe.js';
import { ApiError } from './api-error.js';

/** Room for the largest input that the library takes, and the rest of its request. */
const MOST_BODY_MIB = 9;

/**
 * The body's JSON object, whatever its `Content-Type`, so that `curl -d` works. No body is an empty object.
 * Its fields are unchecked: hand it to a verb of the library, which checks its own arguments, or to a schema.
 */
export async function bodyOf<Fields extends object>(c: Context): Promise<Fields> {
  const body = parseBody(await readBody(c));
  if (!isRecord(body))
    throw new ApiError('malformed_body', 'The body must be a JSON object. Nothing has changed.');
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- whoever takes the fields checks them
  return body as Fields;
}

/** A number becomes text, which is refused as ambiguous: one language means seconds by it, and another milliseconds. */
export const durationField = z
  .union([z.string(), z.number().transform(String)], 'must be text such as "90s"')
  .optional();

/** The body, checked against the fields that the agent's token may set. */
export async function checkedBody<Fields>(c: Context, schema: z.ZodType<Fields>): Promise<Fields> {
  return parseArgument(schema, await bodyOf(c), 'body');
}

/** The query, which may have only these fields. */
export const checkedQuery = <Shape extends z.ZodRawShape>(c: Context, shape: Shape) =>
  parseArgument(z.strictObject(shape), c.req.query(), 'query');

/** The query as a filter of the library, and as unchecked as a body. A list is repeated, or has commas. */
export function queryOf<Filter extends object>(
  c: Context,
  { numbers = [], lists = [] }: { numbers?: string[]; lists?: string[] } = {},
): Filter {
  const fields = Object.entries(c.req.queries()).map(([name, values]) => {
    if (lists.includes(name)) return [name, values.flatMap((value) => value.split(','))];
    const [value = ''] = values;
    if (values.length > 1) throw new ApiError('invalid_argument', `The query has "${name}" more than once.`);
    return [name, numbers.includes(name) && /^\d+$/.test(value) ? Number(value) : value];
  });
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- whoever takes the fields checks them
  return Object.fromEntries(fields) as Filter;
}

/** Hono's `bodyLimit` takes a chunked body only if the server may replace the process's global `Request`. */
async function readBody({ req }: Context): Promise<Uint8Array> {
  checkBodySize(Number(req.header('Content-Length')));
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  const body: ReadableStream<Uint8Array> | null = req.raw.body;
  // Cancelling would cut the connection before the refusal is sent.
  for await (const chunk of body?.values({ preventCancel: true }) ?? []) {
    checkBodySize((bytes += chunk.length));
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function checkBodySize(bytes: number): void {
  if (bytes > MOST_BODY_MIB * 1024 * 1024)
    throw new ApiError(
      'body_too_large',
      `The limit for a body is ${MOST_BODY_MIB} MiB. Nothing has changed.`,
    );
}

function parseBody(bytes: Uint8Array): unknown {
  try {
    return parseExactJson(new TextDecoder('utf-8', { fatal: true }).decode(bytes).trim() || '{}');
  } catch (error) {
    throw new ApiError('malformed_body', `The body must be JSON in UTF-8: ${toError(error).message}`);
  }
}

const LONGEST_WAIT_MS = 5 * 60_000;

/** Waits for as long as the client asked, or until it hangs up. */
export function longPoll(c: Context, wait = '25s'): WaitOptions & { signal: AbortSignal } {
  const waitMs = durationMs(wait, 'wait');
  if (waitMs <= LONGEST_WAIT_MS) return { wait: waitMs, signal: c.req.raw.signal };
  throw new ApiError(
    'limit_exceeded',
    `The limit for wait is 5m, and this is ${wait}. Wait in several requests.`,
  );
}
