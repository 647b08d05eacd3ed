import * as z from 'zod';
import { prefixSchema } from '../grant/context.js';
import { ownerSchema } from '../owner-schema.js';

const context = z.lazy(() => {
  const request = z.object({
    kind: z.enum(['ask', 'guard', 'question']),
    session: z.string(),
    /** Equal for requests that are one and the same. Absent when the asker gave no key. */
    identity: z.string().optional(),
    /** Its grants hold among the sessions of this tenant alone. */
    tenant: z.string().optional(),
    title: z.string(),
    tool: z.string().optional(),
    inputDigest: z.string(),
    choices: z.array(z.string()).optional(),
    expiresInMs: z.number(),
    /** How long a guarded call's approval waits to be claimed. */
    lapsesInMs: z.number(),
    /** How soon it comes back to the inbox meanwhile. Absent in format 1. */
    notRunAfterMs: z.number().optional(),
    leaseMs: z.number(),
    /** False if an approval must not become a grant. */
    rememberable: z.literal(false).optional(),
    /** What an approval that is remembered for the project grants. */
    offer: prefixSchema.optional(),
    /** The span that raised it, as a W3C `traceparent`, if its asker was tracing. */
    traceparent: z.string().optional(),
    /** The prompt opens only once its session has this conch, and waits that long for it. */
    conch: z.object({ name: z.string(), waitMs: z.number() }).optional(),
    /** Only with an app's own key, which leaves the input out of `identity`: the model's call that raised it. */
    origin: z.string().optional(),
    /** If it needs a human, this framework's `runDeferred` runs it. With `asStored`, its input is not parsed again. */
    deferral: z.object({ framework: z.string(), asStored: z.literal(true).optional() }).optional(),
  });

  const who = { group: z.string().optional(), people: z.array(z.string()).optional() };

  const quorum = z.object({
    /** Who may answer, how many of them must, and who else may as time passes, soonest first. */
    wanted: z.object({
      ...who,
      count: z.int().positive(),
      escalate: z.array(z.object({ ...who, afterMs: z.number() })),
    }),
    /** What its escalations count from. */
    since: z.number(),
    /** When each of the escalations so far took place. */
    escalatedAt: z.array(z.number()),
    /** Who has approved the input as it is now, or given the latest reply. */
    votes: z.array(z.string()),
    /** Who has given the latest settlement of an outcome that is unknown. */
    settlers: z.array(z.string()),
  });

  const decided = {
    by: z.string(),
    at: z.number(),
    reason: z.string().optional(),
    via: z.string().optional(),
    /** Those of the person's groups that made them an approver. */
    groups: z.array(z.string()).optional(),
    /** The input that it is about, where that may not be the requested one. */
    editedInputDigest: z.string().optional(),
    /** A vote that fell short. */
    counted: z.literal(true).optional(),
  };

  const decision = z.discriminatedUnion('type', [
    z.object({
      ...decided,
      type: z.literal('approve'),
      /** It came from a grant for one use, which is a human's answer to this very call. */
      once: z.literal(true).optional(),
      /** How far the approval reaches beyond its own prompt. */
      remember: z
        .object({ scope: z.enum(['session', 'always', 'project']), anyInput: z.boolean() })
        .optional(),
    }),
    z.object({ ...decided, type: z.literal('deny') }),
    z.object({ ...decided, type: z.literal('reply'), text: z.string() }),
  ]);

  const entry = z.discriminatedUnion('type', [
    decision,
    z.object({ ...decided, type: z.literal('settle'), as: z.enum(['done', 'retry']) }),
    z.object({ ...decided, type: z.literal('expire') }),
  ]);

  return z.object({
    request,
    raisedAt: z.number(),
    /** When the conch came, and with which turn. The prompt's expiry counts from then. */
    floor: z.object({ givenAt: z.number(), token: z.int() }).optional(),
    /** Each must be met. The request, the policy and a request that joins can each add one, and none is ever dropped. */
    quorums: z.array(quorum).optional(),
    /** The people on whose behalf it was asked. Where there are approvers, none of them may answer. */
    requesters: z.array(z.string()).optional(),
    editable: z.literal(false).optional(),
    /** A request that joined wants an answer for this call alone. */
    rememberable: z.literal(false).optional(),
    /** The input that the votes are for, and how many times that has changed. */
    edit: z.object({ digest: z.string(), number: z.int() }).optional(),
    /** The answer that decided it, which nothing replaces. A rule or a grant answers too, and names itself in `reason`. */
    decision: decision.optional(),
    /** Every decision, oldest first. Absent while `decision` is the only one. */
    decisions: z.array(entry).optional(),
    /** Why the prompt is in its state, when the decision alone does not say. */
    remark: z.object({ by: z.string().optional(), reason: z.string() }).optional(),
    runner: ownerSchema.optional(),
    settlement: z.object({ as: z.enum(['done', 'retry']), by: z.string() }).optional(),
    /** Tells one unknown outcome from the next, which may look just the same. */
    timesUnknown: z.int().optional(),
    /** The same for the times that an approval has come back to the inbox. */
    timesNotRun: z.int().optional(),
    /** How many of the further tries that humans allowed have been claimed. */
    reruns: z.int().optional(),
    /** Its inputs and its result have been dropped. Its age still counts from the change before that. */
    pruned: z.object({ lastChangeAt: z.number() }).optional(),
  });
});

export const parsePromptContext = (stored: unknown) => context.parse(stored);
