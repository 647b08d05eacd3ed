import * as z from 'zod';
import { HandraiseError } from './error.js';
import { limits } from './limits.js';
import { shLine } from './sh-line.js';

/** A session, a tool or a person. Stores index these, and not every store can hold the excluded characters. */
export const nameArgument = z
  .string()
  .refine((name) => name.trim() !== '', 'must not be blank')
  .refine((name) => !/[\0\p{Surrogate}]/u.test(name), 'must be well-formed text with no NUL')
  .refine((name) => Buffer.byteLength(name) <= limits.nameBytes, `must be at most ${limits.nameBytes} bytes`);

export const textArgument = z.string().refine((text) => text.trim() !== '', 'must not be blank');

export const durationArgument = z.union(
  [z.string(), z.number()],
  'must be text such as "90s", or milliseconds',
);

export const functionArgument = z.custom((value) => typeof value === 'function', 'must be a function');

/** Checks what a caller passed. Types cannot: the caller may be JavaScript, or relay what a model wrote. */
export function parseArgument<T>(schema: z.ZodType<T>, value: unknown, name: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new HandraiseError('invalid_argument', `${describeIssues(result.error, name)}.`);
}

export function describeIssues({ issues }: z.ZodError, name: string): string {
  return issues
    .slice(0, 3)
    .map(
      ({ path, message }) =>
        `${[name, ...path.map(String)].join('.')}: ${message.replace(/^Invalid input: /, '')}`,
    )
    .join('; ');
}

/** Something such as a session, or just its name. Gives the name. */
export const namedArgument = (what: string) =>
  z.union(
    [nameArgument, z.object({ name: nameArgument }).transform(({ name }) => name)],
    `must be a ${what}, or its name`,
  );

export const pidArgument = z.int().positive();

/** An optional list, for which one bare string may stand. */
export const oneOrMany = <Item extends z.ZodType>(list: z.ZodArray<Item>) =>
  z.preprocess((value) => (typeof value === 'string' ? [value] : value), list.optional());

export const byOptions = z.strictObject({ by: nameArgument.optional() });

/** A line for `sh`, or a program and its arguments. It gives a line. */
export const commandLineArgument = z
  .union(
    [z.string(), z.array(z.string())],
    'must be a command, such as "npm test", or a list of its words in quotes',
  )
  .transform((command) =>
    typeof command === 'string' ? command.replaceAll('\r\n', '\n').trim() : shLine(command),
  )
  .refine((line) => line !== '' && !line.includes('\0'), 'must not be blank, or hold a NUL')
  .refine((line) => line.length <= 4096, 'must have at most 4,096 characters. Put the rest in a script');
