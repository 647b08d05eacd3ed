import { demandOf } from '../../machines/prompt/approvers.js';
import { parsePromptContext } from '../../machines/prompt/context.js';
import { promptMachine } from '../../machines/prompt/machine.js';
import { effectiveInputDigest, type PromptContext } from '../../machines/prompt/protocol.js';
import type { ActorKind, StoredActor } from '../engine/actor-kind.js';
import { audienceIndex } from './audience.js';

export type StoredPrompt = StoredActor<typeof promptMachine>;

export const promptKind: ActorKind<typeof promptMachine> = {
  machine: promptMachine,
  version: 1,
  checkContext: parsePromptContext,
  index(snapshot) {
    const { session, identity } = snapshot.context.request;
    const { lane, audience } = audienceIndex(snapshot);
    return { session, key: identity, lane, audience };
  },
  owners: ({ context: { runner } }) => (runner ? [runner] : []),

  annotate(event, { context }, before) {
    const decision = context.decision === before.context.decision ? undefined : context.decision;
    const remark = context.remark === before.context.remark ? undefined : context.remark;
    const by = ('by' in event ? event.by : undefined) ?? decision?.by ?? remark?.by;
    const reason = decision?.reason ?? remark?.reason;
    const { title, tool, inputDigest } = context.request;
    const { approvers, requester } = newTerms(context, before.context);
    if (event.type === 'raise')
      return { by, detail: { reason, title, tool, inputDigest, approvers, requester } };
    const via = 'via' in event ? event.via : undefined;
    if (event.type === 'approve') {
      const voted = event.editedInputDigest ?? before.context.edit?.digest ?? inputDigest;
      return { by: remark?.by ?? by, detail: { reason: event.reason, via, inputDigest: voted, approvers } };
    }
    const concernsInput =
      decision ?? remark?.by ?? (event.type === 'claim' || (event.type === 'settle' && remark));
    return {
      by,
      detail: {
        reason,
        via,
        inputDigest: concernsInput ? effectiveInputDigest(context) : undefined,
        approvers,
        requester,
      },
    };
  },
};

function newTerms(context: PromptContext, before: PromptContext) {
  const demand = demandOf(context);
  return {
    approvers: demand === demandOf(before) ? undefined : demand,
    requester: context.requesters?.[before.requesters?.length ?? 0],
  };
}
