import * as z from 'zod';
import { approversSchema, type Approvers } from './approvers.js';
import { commandWords } from './match.js';

/** The numbers that meet every bound that it has. */
interface NumberRange {
  under?: number;
  atMost?: number;
  over?: number;
  atLeast?: number;
}

/** Text is a path pattern, with `*`, `**`, `?` and `{a,b}`. A range compares a number. Anything else must be equal. */
export type FieldPattern = string | number | boolean | null | NumberRange;

/**
 * Allows, asks about or denies the calls of the tools that it names. In a name, `*` stands for anything, and
 * `any_shell` for the shell tool of every agent.
 */
export type Rule = (
  | { allow: string; ask?: never; deny?: never; approvers?: never }
  | { ask: string; allow?: never; deny?: never; approvers?: Approvers }
  | { deny: string; allow?: never; ask?: never; approvers?: never }
) & {
  /** Only calls of the sessions with this name, in which `*` stands for anything. */
  session?: string;
  /** Only calls whose `input.command` has these words, such as `git status`. */
  command?: string;
  /** Only calls whose input has all of these fields, such as `{ path: 'src/**' }`. */
  input?: Record<string, FieldPattern>;
};

export type Effect = 'allow' | 'ask' | 'deny';

/** What a web page or a word processor puts for spaces, dashes and quotes. A deny with one would never match. */
const LOOKALIKES = /[\u00a0\u2000-\u200b\u2010-\u201f\u202f\ufeff]/;

function textSchema(mend?: string) {
  return z
    .string(mend)
    .refine(
      (text) => !LOOKALIKES.test(text),
      'It has a no-break or invisible space, a long dash or a curly quote. Type the plain character.',
    );
}

const toolSchema = textSchema("Write a tool's name, or a pattern such as read_* or '*'.").regex(
  /^[^\s!?,|()[\]{}\\^$]+$/,
  'Name one tool, with * as the only wildcard. Use a rule for each tool, and put a command under `command`.',
);

const commandSchema = textSchema('Write the words of a command as text, such as git status.').refine(
  (command) => commandWords(command) !== undefined,
  'Write the plain words of one command, such as git status; further arguments match by themselves. ' +
    'Wildcards, variables and operators have no meaning here: quote one to match that very text.',
);

const sessionSchema = textSchema("Write a session's name, or a pattern such as acme/*.")
  .refine((text) => text.trim() !== '', "Write a session's name, or leave `session` out to match every one.")
  .refine(
    (text) => !/^!|[?{}]/.test(text),
    'Name one session, with * as the only wildcard. Use a rule for each.',
  );

const bound = z.number().exactOptional();

const rangeSchema = z
  .strictObject({ under: bound, atMost: bound, over: bound, atLeast: bound })
  .refine((range) => Object.keys(range).length > 0, 'Give a bound, such as { under: 50 }.')
  .refine(
    ({ under = Infinity, atMost = Infinity, over = -Infinity, atLeast = -Infinity }) =>
      Math.max(over, atLeast) < under && over < atMost && atLeast <= atMost,
    'No number is within these bounds. For numbers on either side, use two rules.',
  );

const patternSchema = z.union(
  [
    textSchema()
      .min(1, 'Write a pattern, such as src/**.')
      .max(1024, 'A pattern can have at most 1024 characters.')
      .refine((text) => !text.startsWith('!'), 'A pattern cannot be negated. Use a deny or an ask rule.')
      .refine((text) => !text.includes('\\'), 'Write / between folders, and ? to match a backslash.')
      .refine(
        (text) => !/[{}]/.test(text.replaceAll(/\{[^{},]*,[^{}]*\}/g, '')),
        'Braces must list alternatives, as in *.{ts,js}. Write ? to match a brace.',
      ),
    z.number(),
    z.boolean(),
    z.null(),
    rangeSchema,
  ],
  'Write one pattern, number, true, false or null. For alternatives, write a pattern such as {a,b}. ' +
    'To compare, write { under: 50 }, or atMost, over or atLeast, with a plain number.',
);

const inputSchema = z
  .unknown()
  // zod drops this key without a word, and with it a condition of the rule.
  .refine((input) => !Object.hasOwn(input ?? {}, '__proto__'), 'A field cannot be named __proto__.')
  .pipe(z.record(z.string(), patternSchema, 'Write fields and their patterns, such as { path: src/** }.'))
  .refine((input) => Object.keys(input).length > 0, 'Name a field, or leave `input` out to match every call.')
  .refine(
    (input) => !Object.hasOwn(input, 'command'),
    'A pattern cannot tell one command from two. Put `command` beside `input`, where it is matched by words.',
  );

/** @internal */
export const ruleSchema = z
  .strictObject(
    {
      allow: toolSchema.optional(),
      ask: toolSchema.optional(),
      deny: toolSchema.optional(),
      // An undefined condition is refused: left out, it would widen an allow to the whole tool.
      command: commandSchema.exactOptional(),
      input: inputSchema.exactOptional(),
      session: sessionSchema.exactOptional(),
      approvers: approversSchema.exactOptional(),
    },
    {
      error: ({ code }) => (code === 'invalid_type' ? 'Write a rule, such as { allow: read_* }.' : undefined),
    },
  )
  .transform(({ allow, ask, deny, approvers, ...conditions }, context): Rule => {
    const effects = [allow && { allow }, ask && { ask }, deny && { deny }].filter((effect) => !!effect);
    if (!effects[0] || effects.length > 1)
      context.addIssue('A rule needs exactly one of allow, ask and deny. Begin each rule with its own "-".');
    else if (!approvers) return { ...effects[0], ...conditions };
    else if (ask) return { ask, approvers, ...conditions };
    else context.addIssue('Only an ask rule can have approvers, since an allow or a deny asks nobody.');
    return z.NEVER;
  });
