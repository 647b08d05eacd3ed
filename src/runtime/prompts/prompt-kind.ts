import * as z from 'zod';
import { promptMachine } from '../../machines/prompt/machine.js';
import { effectiveInputDigest, type PromptContext } from '../../machines/prompt/protocol.js';
import type { ActorKind, StoredActor } from '../engine/actor-kind.js';
import { ownerSchema } from '../engine/owner-schema.js';

export type StoredPrompt = StoredActor<typeof promptMachine>;

const decided = { by: z.string(), at: z.number(), reason: z.string().optional() };

const contextSchema = z.object({
  request: z.object({
    kind: z.enum(['ask', 'guard', 'question']),
    session: z.string(),
    identity: z.string().optional(),
    title: z.string(),
    tool: z.string().optional(),
    inputDigest: z.string(),
    choices: z.array(z.string()).optional(),
    expiresInMs: z.number(),
    lapsesInMs: z.number(),
    leaseMs: z.number(),
    conch: z.object({ name: z.string(), waitMs: z.number() }).optional(),
  }),
  raisedAt: z.number(),
  floor: z.object({ givenAt: z.number(), token: z.int() }).optional(),
  decision: z
    .discriminatedUnion('type', [
      z.object({
        ...decided,
        type: z.literal('approve'),
        editedInputDigest: z.string().optional(),
        remember: z.object({ scope: z.enum(['session', 'always']), anyInput: z.boolean() }).optional(),
      }),
      z.object({ ...decided, type: z.literal('deny') }),
      z.object({ ...decided, type: z.literal('reply'), text: z.string() }),
    ])
    .optional(),
  remark: z.object({ by: z.string().optional(), reason: z.string() }).optional(),
  runner: ownerSchema.optional(),
  settlement: z.object({ as: z.enum(['done', 'retry']), by: z.string() }).optional(),
  timesUnknown: z.int().optional(),
}) satisfies z.ZodType<PromptContext>;

export const promptKind: ActorKind<typeof promptMachine> = {
  machine: promptMachine,
  version: 1,
  checkContext: (context) => contextSchema.parse(context),
  index: ({ context: { request } }) => ({ session: request.session, key: request.identity }),
  owners: ({ context: { runner } }) => (runner ? [runner] : []),

  annotate(event, { context }, before) {
    const decision = context.decision === before.context.decision ? undefined : context.decision;
    const remark = context.remark === before.context.remark ? undefined : context.remark;
    const by = ('by' in event ? event.by : undefined) ?? decision?.by ?? remark?.by;
    const reason = decision?.reason ?? remark?.reason;
    const { title, tool, inputDigest } = context.request;
    if (event.type === 'raise') return { by, detail: { reason, title, tool, inputDigest } };
    if (event.type === 'approve')
      return { by, detail: { inputDigest: event.editedInputDigest ?? inputDigest } };
    const concernsInput = decision ?? remark?.by ?? event.type === 'claim';
    return { by, detail: { reason, inputDigest: concernsInput ? effectiveInputDigest(context) : undefined } };
  },
};
