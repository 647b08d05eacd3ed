import * as z from 'zod';
import type { Place } from './place.js';
import { stricter, type CallFacts, type Judgement, type Policy } from './policy.js';

/**
 * What a framework knows about a call that its name and input do not tell the rules. It is data, so that it can be
 * stored with a prompt, and the process that takes a human's edit judges that as the asker would.
 */
export const callForm = z.object({
  /** The tool's name without its namespace. */
  bareName: z.string().optional(),
  /** Fields that hold even if an edit leaves them out. */
  fixedFields: z.record(z.string(), z.string()).optional(),
  /** Where a call's steps are. Any tool may have `commands`, and a provider's own also an action or a patch. */
  steps: z.enum(['commands', 'providerTool']).optional(),
});

export type CallForm = z.output<typeof callForm>;

/** A call's form, with what only its asker can know. */
export interface CallReading extends CallForm {
  /** The input as the tool will get it, if the tool parses it only after the guard. */
  parse?: ((input: unknown) => unknown) | undefined;
  /** The prompt of the approved call that this one only carries on. */
  continues?: string | undefined;
  /** Where a coding agent makes the call. */
  place?: Place;
}

/** The rules, as they apply to one call. The step that they treat most strictly decides. */
export function policyFor({ parse, continues, place, ...form }: CallReading, policy: Policy): Policy {
  function judge(tool: string, input: unknown, known: CallFacts): Judgement {
    const facts = { ...known, tool: form.bareName, place };
    const steps = stepsOf(input, form);
    const judgements = steps.map((step) => policy.judge(tool, step, facts));
    try {
      const inputs = parse && stepsOf(parse(input), form);
      if (inputs) judgements.push(policy.judge(tool, steps[0], { ...facts, inputs }));
    } catch {
      judgements.push({ effect: 'ask', doubtful: true });
    }
    const strictest = judgements.reduce(stricter);
    return continues === undefined || strictest.effect === 'deny'
      ? strictest
      : { effect: 'allow', reason: `It carries on call ${continues}, which was approved.` };
  }
  return { ...policy, judge };
}

const fields = z.looseObject({});
const providerInput = z.looseObject({ action: fields.optional(), operation: fields.optional() });
const shellAction = z.lazy(() =>
  z.looseObject({ commands: z.array(z.string()).min(1), command: z.never().optional() }),
);
const move = z.looseObject({ moveTo: z.string() });

/** Each as a rule would name it. */
function stepsOf(given: unknown, { fixedFields, steps }: CallForm): unknown[] {
  const own = fixedFields && fields.safeParse(given).data;
  const input = own ? { ...fixedFields, ...own } : given;
  if (steps === undefined) return [input];
  if (steps === 'commands') return commandsOf(input);
  // OpenAI's tools have their commands under `action` and their path under `operation`, where no rule would look.
  const wrapped = providerInput.safeParse(input).data;
  return commandsOf(wrapped ? { ...wrapped, ...wrapped.action, ...wrapped.operation } : input).flatMap(
    pathsOf,
  );
}

/** OpenAI's shell takes a list of commands. Joined, a quote in one could hide the next from the rules. */
function commandsOf(input: unknown): unknown[] {
  const action = shellAction.safeParse(input).data;
  return action?.commands.map((command) => ({ ...action, command })) ?? [input];
}

/** A rule about `path` holds for where a file goes too. */
function pathsOf(operation: unknown): unknown[] {
  const moved = move.safeParse(operation).data;
  return moved ? [operation, { ...moved, path: moved.moveTo }] : [operation];
}
