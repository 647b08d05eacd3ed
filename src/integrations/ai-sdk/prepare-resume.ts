import type { ModelMessage, ToolApprovalResponse, ToolSet } from 'ai';
import { guardedToolOf } from './guard-tools.js';
import { suspendedCalls } from './history.js';

/**
 * The messages with which a suspended run goes on, or nothing while a prompt of its turn is unanswered or
 * no guarded call is suspended. They only hand each call back to its guard, which tells the model of a denial.
 * Approvals of tools that are not guarded are left to you: answer them first, in the last message.
 *
 * @example
 * const tools = guardTools({ refund }, { session, mode: 'suspend' });
 * const messages = await prepareResume(savedMessages, tools);
 * if (messages) await generateText({ model, tools, messages });
 */
export async function prepareResume(
  messages: readonly ModelMessage[],
  tools: ToolSet,
): Promise<ModelMessage[] | undefined> {
  const suspended = suspendedCalls(messages).flatMap(({ request, call }) => {
    const tool = guardedToolOf(tools[call.toolName]);
    return tool ? [{ tool, call, approvalId: request.approvalId }] : [];
  });
  if (suspended.length === 0) return undefined;

  const approvalIds = suspended.map(({ approvalId }) => approvalId);
  const resumed = withApprovals(messages, approvalIds);
  const pending = await Promise.all(
    suspended.map(({ tool, call }) =>
      tool.isPending(call.input, { toolCallId: call.toolCallId, messages: resumed }),
    ),
  );
  return pending.includes(true) ? undefined : resumed;
}

/** The SDK reads answers from the last message alone. What a client said there of a guarded call does not count. */
function withApprovals(messages: readonly ModelMessage[], approvalIds: readonly string[]): ModelMessage[] {
  const responses = approvalIds.map((approvalId): ToolApprovalResponse => ({
    type: 'tool-approval-response',
    approvalId,
    approved: true,
  }));
  const last = messages.at(-1);
  if (last?.role !== 'tool') return [...messages, { role: 'tool', content: responses }];
  const others = last.content.filter(
    (part) => part.type !== 'tool-approval-response' || !approvalIds.includes(part.approvalId),
  );
  return [...messages.slice(0, -1), { ...last, content: [...others, ...responses] }];
}
