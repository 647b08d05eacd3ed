import * as z from 'zod';
import { commandLineArgument, nameArgument, textArgument } from '../../base/arguments.js';
import { storedDurationMs, type Duration } from '../../base/duration.js';
import { toError } from '../../base/error.js';

/** One key of a section: what a user writes, what the runtime gets, and its default. */
export interface Setting<Written, Value> {
  fallback: Value;
  /** For a duration. The runtime's name for it ends in this. */
  unit: Duration extends Written ? 'Ms' : '';
  /** @internal Only the library takes a number for milliseconds; in a file it could as well mean seconds. */
  schema(takesMilliseconds: boolean): z.ZodType<Value, Written>;
  /** Never set. It keeps the type where `schema` is left out of the declarations. */
  written?: Written;
}

const WHOLE = 'Write a whole number, without quotes.';

export const duration = (fallback: string): Setting<Duration, number> => ({
  fallback: storedDurationMs(fallback, 'a default'),
  unit: 'Ms',
  schema: (takesMilliseconds) =>
    z.union([z.string(), z.number()], 'Write a duration, such as 90s.').transform((value, context) => {
      try {
        // The name is left out here, and the message gets the key's whole path in its place.
        return storedDurationMs(takesMilliseconds ? value : String(value), '');
      } catch (error) {
        context.addIssue({ code: 'custom', message: toError(error).message, params: { showsValue: true } });
        return z.NEVER;
      }
    }),
});

/** 1 or more. */
export const count = (fallback: number): Setting<number, number> => ({
  fallback,
  unit: '',
  schema: () => z.int(WHOLE).min(1, 'Write a whole number, 1 or more.'),
});

/** 0 or more. */
export const budget = (fallback: number, most?: { value: number; why: string }): Setting<number, number> => ({
  fallback,
  unit: '',
  schema() {
    const schema = z.int(WHOLE).min(0, 'Write 0 or more.');
    return most ? schema.max(most.value, `Write ${most.value} or fewer: ${most.why}.`) : schema;
  },
});

export const flag = (fallback: boolean): Setting<boolean, boolean> => ({
  fallback,
  unit: '',
  schema: () => z.boolean('Write true or false, without quotes.'),
});

export const separator = (): Setting<string, string | undefined> => ({
  fallback: undefined,
  unit: '',
  schema: () => z.string('Write a separator in quotes, such as "/".').pipe(nameArgument),
});

export const commandLine = (): Setting<string | readonly string[], string | undefined> => ({
  fallback: undefined,
  unit: '',
  schema: () => commandLineArgument,
});

const pathInside = textArgument.refine(
  (path) => !path.startsWith('/') && !path.split('/').includes('..'),
  "Write a path from the repository's root, inside it.",
);

export const paths = (): Setting<string | readonly string[], readonly string[]> => ({
  fallback: [],
  unit: '',
  schema: () =>
    z
      .union([z.string(), z.array(z.string())], 'Write a list of paths, as in [.env].')
      .transform((given) => [given].flat())
      .pipe(z.array(pathInside)),
});

export const flagOrConchName = (fallback: boolean): Setting<boolean | string, boolean | string> => ({
  fallback,
  unit: '',
  schema: () =>
    z.union(
      [
        z.boolean(),
        // YAML reads these words as text, and they would quietly tie a conch of that name.
        nameArgument.refine(
          (name) => !/^(yes|no|on|off|true|false)$/i.test(name),
          'Write true or false, without quotes.',
        ),
      ],
      'Write true, false, or the name of a conch.',
    ),
});
