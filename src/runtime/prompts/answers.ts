import * as z from 'zod';
import { byOptions, nameArgument, parseArgument } from '../../base/arguments.js';
import { HandraiseError } from '../../base/error.js';
import { loadValidator } from '../../base/json-schema.js';
import { fromJsonText, toJsonText } from '../../base/json-text.js';
import { checkSize, limits } from '../../base/limits.js';
import type { ByOptions } from '../../base/operator.js';
import type { promptMachine } from '../../machines/prompt/machine.js';
import { callForm, policyFor } from '../config/policy/call-reading.js';
import { denialOf, loadPolicy, type Policy } from '../config/policy/policy.js';
import { ruleSchema } from '../config/policy/rule.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { Unstamped } from '../engine/transaction.js';
import type { StoredPrompt } from './prompt-kind.js';
import type { PromptPayloads } from './prompt-payloads.js';

export interface AnswerOptions extends ByOptions {
  /** Finds the prompt only if it is this session's. */
  session?: string;
}

export interface ApproveOptions extends AnswerOptions {
  /** Runs this in place of the requested input. It must fit the prompt's schema, if there is one. */
  input?: unknown;
  /**
   * Also approves later requests for this tool with this input: those of its session, or all.
   * `project` grants the prompt's `offer` instead.
   */
  remember?: 'session' | 'always' | 'project';
  /** Widens `remember` to any input of the tool. */
  anyInput?: boolean;
}

export interface DenyOptions extends AnswerOptions {
  /** Reaches the asker, and so the model. */
  reason?: string;
}

export interface SettleOptions extends AnswerOptions {
  /** `done` records that the call took effect. `retry` lets its asker run it once more. */
  as: 'done' | 'retry';
  /** The prompt's `run` as you saw it. If there has been another since, the receipt is `stale`. */
  run?: number;
}

/** @internal An answer, ready for the chart. */
interface Delivery {
  event: Unstamped<typeof promptMachine>;
  payloads?: PromptPayloads;
}

/** @internal An answer that needs a look at its prompt, outside the write lock, before it is ready. */
export type Draft = Delivery | ((prompt: StoredPrompt, reader: ActorReader) => Promise<Delivery>);

const answerOptions = byOptions.extend({ session: nameArgument.optional() });

const approveOptions = answerOptions
  .extend({
    input: z.unknown().optional(),
    remember: z.enum(['session', 'always', 'project']).optional(),
    anyInput: z.boolean().optional(),
  })
  .refine(({ remember, anyInput }) => remember !== undefined || !anyInput, '`anyInput` needs `remember`')
  .refine(
    ({ remember, anyInput, input }) => remember !== 'project' || (!anyInput && input === undefined),
    'a prefix is remembered as it was offered, with no edit and no `anyInput`',
  );

const denyOptions = answerOptions.extend({ reason: z.string().optional() });

/** @internal */
export const settleOptions = answerOptions.extend({
  as: z.enum(['done', 'retry']),
  run: z.int().positive().optional(),
});

const storedRules = z.array(ruleSchema).default([]);

// Each draft throws if the answer is malformed.

/** @internal */
export function draftApproval(options: ApproveOptions, user: string, policy: Policy): Draft {
  const {
    by = user,
    input,
    remember: scope,
    anyInput = false,
  } = parseArgument(approveOptions, options, 'options');
  const event = { type: 'approve', by, remember: scope && { scope, anyInput } } as const;
  if (input === undefined) return { event };

  const edit = toJsonText(input, 'input');
  return async (prompt, reader) => {
    if (edit.digest === prompt.snapshot.context.request.inputDigest) return { event };
    const edited = fromJsonText(edit.text);
    const misfit = await misfitOf(edited, await reader.payload(prompt, 'schema'));
    if (misfit) return { event: { type: 'malformedAnswer', by, reason: misfit } };

    const { tool } = prompt.snapshot.context.request;
    const askersPolicy = await loadPolicy(storedRules.parse(await reader.json(prompt, 'denyRules')));
    const form = callForm.parse((await reader.json(prompt, 'callForm')) ?? {});
    const denialBy = (rules: Policy) => denialOf(policyFor(form, rules), tool, edited);
    const denial = denialBy(askersPolicy) ?? denialBy(policy);
    return {
      event: { ...event, editedInputDigest: edit.digest, ...(denial && { denial }) },
      payloads: { editedInput: edit.text },
    };
  };
}

/** @internal */
export function draftDenial(options: DenyOptions, user: string): Draft {
  const { by = user, reason } = parseArgument(denyOptions, options, 'options');
  return {
    event: { type: 'deny', by, reason: reason ? checkSize(reason, limits.textBytes, 'a reason') : undefined },
  };
}

/** @internal */
export function draftReply(text: string, options: AnswerOptions, user: string): Draft {
  const { by = user } = parseArgument(answerOptions, options, 'options');
  return {
    event: {
      type: 'reply',
      by,
      text: checkSize(parseArgument(z.string(), text, 'text'), limits.textBytes, 'a reply'),
    },
  };
}

/** Only an edit needs the schema, so this is where one that cannot be used shows. */
async function misfitOf(edited: unknown, schema: string | undefined): Promise<string | undefined> {
  if (schema === undefined) return undefined;
  try {
    const problem = (await loadValidator(schema))(edited, 'input');
    return problem && `The edit does not fit the schema: ${problem}.`;
  } catch (error) {
    if (!(error instanceof HandraiseError)) throw error;
    return `An edit cannot be checked, so approve the input as it is, or deny it. Its ${error.message}`;
  }
}
