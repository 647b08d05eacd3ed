import * as z from 'zod';
import { durationArgument, nameArgument, oneOrMany } from '../../../base/arguments.js';
import { storedDurationMs, type Duration } from '../../../base/duration.js';
import { toError } from '../../../base/error.js';
import { isReservedName } from '../../../machines/prompt/decisions.js';
import type { Quorum } from '../../../machines/prompt/protocol.js';

/**
 * Who may answer a prompt: the members of a group, some people, or both.
 * @example
 * const approvers = { group: 'finance', count: 2, escalate: [{ after: '1h', group: 'leads' }] };
 */
export interface Approvers {
  group?: string;
  people?: readonly string[];
  /** How many different people must approve. Default 1. */
  count?: number;
  /** Who else may answer, once the prompt has waited that long. Their votes count like any other. */
  escalate?: readonly { after: Duration; group?: string; people?: readonly string[] }[];
}

const MOST_PEOPLE = 100;
const MOST_ESCALATIONS = 10;

/** @internal */
export const personArgument = nameArgument.refine(
  (name) => !isReservedName(name),
  'cannot be rule, grant, clock or session, which the record keeps for what is no person',
);

const who = {
  group: nameArgument.optional(),
  people: oneOrMany(z.array(personArgument).min(1, 'must name somebody').max(MOST_PEOPLE)),
};

const namesSomebody = ({ group, people }: Approvers) => group !== undefined || people !== undefined;
const NAME_SOMEBODY = 'must have a `group` or `people`';

const after = durationArgument.superRefine((value, context) => {
  try {
    storedDurationMs(value, 'it');
  } catch (error) {
    context.addIssue(toError(error).message.replace(/\.$/, ''));
  }
});

/** @internal */
export const approversSchema = z
  .strictObject(
    {
      ...who,
      count: z.int().min(1).max(MOST_PEOPLE).optional(),
      escalate: z
        .array(z.strictObject({ after, ...who }).refine(namesSomebody, NAME_SOMEBODY))
        .max(MOST_ESCALATIONS)
        .optional(),
    },
    {
      error: ({ code }) =>
        code === 'invalid_type' ? 'must be such as { group: finance, count: 2 }' : undefined,
    },
  )
  .refine(namesSomebody, NAME_SOMEBODY);

const sorted = (people: readonly string[] | undefined) => people && [...new Set(people)].toSorted();

/** @internal As the chart takes them. Two that mean the same come out equal. */
export function storedApprovers({ group, people, count = 1, escalate = [] }: Approvers): Quorum['wanted'] {
  const steps = escalate.map((step) => ({
    afterMs: storedDurationMs(step.after, 'approvers.escalate.after'),
    group: step.group,
    people: sorted(step.people),
  }));
  return {
    group,
    people: sorted(people),
    count,
    escalate: steps.toSorted((one, other) => one.afterMs - other.afterMs),
  };
}
