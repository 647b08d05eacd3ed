import * as z from 'zod';
import { nameArgument, parseArgument } from '../../base/arguments.js';
import { HandraiseError } from '../../base/error.js';
import { loadValidator } from '../../base/json-schema.js';
import { fromJsonText, toJsonText } from '../../base/json-text.js';
import { checkSize, limits } from '../../base/limits.js';
import type { ByOptions } from '../../base/operator.js';
import type { promptMachine } from '../../machines/prompt/machine.js';
import { tightened } from '../../machines/prompt/terms.js';
import { personArgument } from '../config/policy/approvers.js';
import { callForm, policyFor } from '../config/policy/call-reading.js';
import { loadPolicy, stricter } from '../config/policy/policy.js';
import { ruleSchema } from '../config/policy/rule.js';
import type { Context } from '../context.js';
import type { ActorReader } from '../engine/actor-reader.js';
import { probe, type Processes } from '../engine/processes.js';
import type { Unstamped } from '../engine/transaction.js';
import { whyUnreachable } from './check-terms.js';
import { judge, termsWith } from './judging.js';
import type { StoredPrompt } from './prompt-kind.js';
import { editPayload, type PromptPayloads } from './prompt-payloads.js';

export interface AnswerOptions extends ByOptions {
  /** Finds the prompt only if it is this session's. */
  session?: string;
  /** The groups that `by` is in. You vouch for them, as for the name. */
  groups?: readonly string[];
  /** Why, for the record. That of the answer which decides reaches the asker, and so the model. */
  reason?: string;
  /** A word for the way by which the answer came, for the record. By default, `library`. */
  via?: string;
  /** The prompt's `digest` as its voter saw it. If the input has been edited since, the receipt is `stale`. */
  digest?: string;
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

export interface DenyOptions extends AnswerOptions {}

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

/** @internal What an edit is judged by. */
export type Judges = Pick<Context, 'policy' | 'config'>;

const MOST_GROUPS = 10_000;

/** @internal */
export const groupsArgument = z.array(nameArgument).max(MOST_GROUPS);

const answerOptions = z.strictObject({
  by: personArgument.optional(),
  session: nameArgument.optional(),
  groups: groupsArgument.optional(),
  reason: z.string().optional(),
  via: z
    .string()
    .regex(/^[\w.-]{1,64}$/, 'must be one word, such as slack')
    .default('library'),
  digest: z.string().optional(),
});

const approveOptions = z.lazy(() =>
  answerOptions
    .extend({
      input: z.unknown().optional(),
      remember: z.enum(['session', 'always', 'project']).optional(),
      anyInput: z.boolean().optional(),
    })
    .refine(({ remember, anyInput }) => remember !== undefined || !anyInput, '`anyInput` needs `remember`')
    .refine(
      ({ remember, anyInput, input }) => remember !== 'project' || (!anyInput && input === undefined),
      'a prefix is remembered as it was offered, with no edit and no `anyInput`',
    ),
);

const settleOptions = z.lazy(() =>
  answerOptions.extend({
    as: z.enum(['done', 'retry']),
    run: z.int().positive().optional(),
  }),
);

const storedRules = z.array(ruleSchema).default([]);

/** What every answer tells the chart. */
function voterOf({ by, groups, reason, via, digest }: z.output<typeof answerOptions>, user: string) {
  const why = reason ? checkSize(reason, limits.textBytes, 'a reason') : undefined;
  return { by: by ?? user, groups, reason: why, via, seen: digest };
}

// Each draft throws if the answer is malformed.

/** @internal */
export function draftApproval(options: ApproveOptions, user: string, { policy, config }: Judges): Draft {
  const checked = parseArgument(approveOptions, options, 'options');
  const { input, remember: scope, anyInput = false } = checked;
  const event = {
    type: 'approve',
    remember: scope && { scope, anyInput },
    ...voterOf(checked, user),
  } as const;
  if (input === undefined) return { event };

  const edit = toJsonText(input, 'input');
  const approval = { ...event, editedInputDigest: edit.digest };
  return async (prompt, reader) => {
    const { context } = prompt.snapshot;
    if (edit.digest === context.request.inputDigest) return { event: approval };
    const edited = fromJsonText(edit.text);
    const misfit = await misfitOf(edited, await reader.payload(prompt, 'schema'));
    if (misfit) return { event: { type: 'malformedAnswer', by: event.by, reason: misfit } };

    const askersPolicy = await loadPolicy(storedRules.parse(await reader.json(prompt, 'denyRules')));
    const form = callForm.parse((await reader.json(prompt, 'callForm')) ?? {});
    const [askers, own] = [askersPolicy, policy].map((rules) =>
      judge(policyFor(form, rules), context, edited),
    );
    const judgement = askers && own && stricter(askers, own);
    const denial = judgement?.effect === 'deny' ? judgement.reason : undefined;
    const terms = termsWith(undefined, judgement);
    const hopeless = terms && (await whyUnreachable(reader, tightened(context, terms, 0), config));
    if (hopeless) {
      const reason = `With that edit, it could not be approved. ${hopeless}`;
      return { event: { type: 'malformedAnswer', by: event.by, reason } };
    }
    return {
      event: { ...approval, denial, terms },
      payloads: { [editPayload(edit.digest)]: edit.text },
    };
  };
}

/** @internal */
export function draftDenial(options: DenyOptions, user: string): Draft {
  return { event: { type: 'deny', ...voterOf(parseArgument(answerOptions, options, 'options'), user) } };
}

/** @internal */
export function draftReply(text: string, options: AnswerOptions, user: string): Draft {
  const voter = voterOf(parseArgument(answerOptions, options, 'options'), user);
  const reply = checkSize(parseArgument(z.string(), text, 'text'), limits.textBytes, 'a reply');
  return { event: { type: 'reply', text: reply, ...voter } };
}

/** @internal */
export function draftSettlement(options: SettleOptions, user: string, processes: Processes): Draft {
  const checked = parseArgument(settleOptions, options, 'options');
  const event = { type: 'settle', as: checked.as, run: checked.run, ...voterOf(checked, user) } as const;
  return async ({ snapshot }) => {
    const { runner } = snapshot.context;
    return { event: { ...event, probe: runner && (await probe(processes, runner)) } };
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
