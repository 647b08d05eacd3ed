import * as z from 'zod';
import { commandWords } from './match.js';

/** Text is a path pattern, with `*`, `**`, `?` and `{a,b}`. Anything else must be equal. */
export type FieldPattern = string | number | boolean | null;

/**
 * Allows, asks about or denies the calls of the tools that it names. In a name, `*` stands for anything, and
 * `any_shell` for the shell tool of every agent.
 */
export type Rule = (
  | { allow: string; ask?: never; deny?: never }
  | { ask: string; allow?: never; deny?: never }
  | { deny: string; allow?: never; ask?: never }
) & {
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
  ],
  'Write one pattern, number, true, false or null. For alternatives, write a pattern such as {a,b}.',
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
    },
    {
      error: ({ code }) => (code === 'invalid_type' ? 'Write a rule, such as { allow: read_* }.' : undefined),
    },
  )
  .transform(({ allow, ask, deny, ...conditions }, context): Rule => {
    const effects = [allow && { allow }, ask && { ask }, deny && { deny }].filter((effect) => !!effect);
    if (effects[0] && effects.length === 1) return { ...effects[0], ...conditions };
    context.addIssue('A rule needs exactly one of allow, ask and deny. Begin each rule with its own "-".');
    return z.NEVER;
  });
