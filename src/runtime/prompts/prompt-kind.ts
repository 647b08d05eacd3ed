import { parsePromptContext } from '../../machines/prompt/context.js';
import { promptMachine } from '../../machines/prompt/machine.js';
import { effectiveInputDigest } from '../../machines/prompt/protocol.js';
import type { ActorKind, StoredActor } from '../engine/actor-kind.js';

export type StoredPrompt = StoredActor<typeof promptMachine>;

export const promptKind: ActorKind<typeof promptMachine> = {
  machine: promptMachine,
  version: 1,
  checkContext: parsePromptContext,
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
      return { by: remark?.by ?? by, detail: { inputDigest: event.editedInputDigest ?? inputDigest } };
    const concernsInput = decision ?? remark?.by ?? event.type === 'claim';
    return { by, detail: { reason, inputDigest: concernsInput ? effectiveInputDigest(context) : undefined } };
  },
};
