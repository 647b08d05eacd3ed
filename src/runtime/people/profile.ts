import * as z from 'zod';
import { nameArgument, oneOrMany } from '../../base/arguments.js';
import { limits } from '../../base/limits.js';
import type { ByOptions } from '../../base/operator.js';
import { personId } from '../../machines/prompt/approvers.js';

export interface PersonOptions extends ByOptions {
  /** All of their groups. */
  groups?: string | readonly string[];
  /** Their member id, such as `U024BE7LH`. `null` takes it away. */
  slack?: string | null;
  /** Their user id, which is a number. `null` takes it away. */
  telegram?: string | number | null;
}

/** All that an agent's token reaches. In a name, `*` stands for any text. */
export interface AgentTokenOptions extends ByOptions {
  sessions?: string | readonly string[];
  boards?: string | readonly string[];
}

/** The record gives these names to what is no person. */
const RESERVED = /^(rule|grant|clock|session|agent|import)$|^agent as |\(task .*\)/;

const plainName = nameArgument
  .refine((name) => !/[\p{Cc}\p{Cf}]/u.test(name), 'must have no control or invisible characters')
  .transform((name) => name.trim());

/** @internal */
export const newName = plainName.refine((name) => !RESERVED.test(personId(name)), {
  error: ({ input }) => `"${String(input)}" is kept for what handraise or an agent does. Choose another`,
});

const names = (name: z.ZodType<string, string>) =>
  oneOrMany(z.array(name).max(limits.groupsPerPerson)).transform((list) => list && [...new Set(list)]);

const groupName = plainName.refine((name) => !name.includes(','), 'must be one group, with no comma');

const accountIds = {
  slack: z
    .string()
    .trim()
    .toUpperCase()
    .regex(
      /^[UW][A-Z\d]{2,31}$/,
      'must be a member id, such as U024BE7LH: "Copy member ID" in a Slack profile',
    ),
  telegram: z
    .union([z.string().trim(), z.int().transform(String)])
    .refine((id) => /^[1-9]\d{0,19}$/.test(id), 'must be a user id, such as 123456789, and not an @name'),
};

/** @internal */
export const personOptions = z.lazy(() =>
  z.strictObject({
    by: nameArgument.optional(),
    groups: names(groupName),
    slack: accountIds.slack.nullish(),
    telegram: accountIds.telegram.nullish(),
  }),
);

/** @internal */
export const agentTokenOptions = z
  .strictObject({ by: nameArgument.optional(), sessions: names(nameArgument), boards: names(nameArgument) })
  .refine(
    ({ sessions = [], boards = [] }) => sessions.length + boards.length > 0,
    'name a session or a board that the agent may use. "*" stands for all',
  );
