import * as z from 'zod';
import { prefixSchema } from '../grant/context.js';
import { ownerSchema } from '../owner-schema.js';

const request = z.object({
  kind: z.enum(['ask', 'guard', 'question']),
  session: z.string(),
  /** Equal for requests that are one and the same. Absent when the asker gave no key. */
  identity: z.string().optional(),
  title: z.string(),
  tool: z.string().optional(),
  inputDigest: z.string(),
  choices: z.array(z.string()).optional(),
  expiresInMs: z.number(),
  /** How long a guarded call's approval waits to be claimed. */
  lapsesInMs: z.number(),
  leaseMs: z.number(),
  /** False if an approval must not become a grant. */
  rememberable: z.literal(false).optional(),
  /** What an approval that is remembered for the project grants. */
  offer: prefixSchema.optional(),
  /** The prompt opens only once its session has this conch, and waits that long for it. */
  conch: z.object({ name: z.string(), waitMs: z.number() }).optional(),
});

const decided = { by: z.string(), at: z.number(), reason: z.string().optional() };

const decision = z.discriminatedUnion('type', [
  z.object({
    ...decided,
    type: z.literal('approve'),
    editedInputDigest: z.string().optional(),
    /** It came from a grant for one use, which is a human's answer to this very call. */
    once: z.literal(true).optional(),
    /** How far the approval reaches beyond its own prompt. */
    remember: z.object({ scope: z.enum(['session', 'always', 'project']), anyInput: z.boolean() }).optional(),
  }),
  z.object({ ...decided, type: z.literal('deny') }),
  z.object({ ...decided, type: z.literal('reply'), text: z.string() }),
]);

const context = z.object({
  request,
  raisedAt: z.number(),
  /** When the conch came, and with which turn. The prompt's expiry counts from then. */
  floor: z.object({ givenAt: z.number(), token: z.int() }).optional(),
  /** The first answer, which nothing replaces. A rule or a grant answers too, and names itself in `reason`. */
  decision: decision.optional(),
  /** Why the prompt is in its state, when the decision alone does not say. */
  remark: z.object({ by: z.string().optional(), reason: z.string() }).optional(),
  runner: ownerSchema.optional(),
  settlement: z.object({ as: z.enum(['done', 'retry']), by: z.string() }).optional(),
  /** Tells one unknown outcome from the next, which may look just the same. */
  timesUnknown: z.int().optional(),
  /** How many of the further tries that humans allowed have been claimed. */
  reruns: z.int().optional(),
});

export const parsePromptContext = (stored: unknown) => context.parse(stored);
