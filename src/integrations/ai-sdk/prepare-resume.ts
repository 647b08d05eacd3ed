import type { ModelMessage, ToolApprovalResponse, ToolSet } from 'ai';
import { explainSuspended, type ResumeExplanation } from '../tools/resume-explanation.js';
import { guardedToolOf } from './guard-tools.js';
import { overtakenCalls, suspendedCalls } from './history.js';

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
  const { calls, resumed } = resumeOf(messages, tools);
  return (await explainSuspended(calls)).status === 'ready' ? resumed : undefined;
}

/**
 * Says why `prepareResume` gives nothing for these messages.
 *
 * @example
 * const why = await explainResume(savedMessages, guardTools({ refund }, { session, mode: 'suspend' }));
 * if (why.status === 'pending') console.log('Waiting for', why.promptIds);
 */
export async function explainResume(
  messages: readonly ModelMessage[],
  tools: ToolSet,
): Promise<ResumeExplanation> {
  const { calls } = resumeOf(messages, tools);
  const callIds = calls.length === 0 ? overtakenCalls(messages) : [];
  if (callIds.length === 0) return explainSuspended(calls);
  const reason =
    `A later message follows the suspended call ${callIds.join(', ')}, and the SDK resumes only at the end of a history. ` +
    "Resume with the messages up to that call, and add the later ones afterwards. With mode: 'defer', a chat can go on meanwhile.";
  return { status: 'overtaken', callIds, reason };
}

function resumeOf(messages: readonly ModelMessage[], tools: ToolSet) {
  const suspended = suspendedCalls(messages).map((each) => ({
    ...each,
    guard: guardedToolOf(tools[each.call.toolName]),
  }));
  const approvalIds = suspended.filter(({ guard }) => guard).map(({ request }) => request.approvalId);
  const resumed = withApprovals(messages, approvalIds);
  const calls = suspended.map(({ call: { toolName, toolCallId, input }, guard }) => ({
    tool: toolName,
    pendingPrompt: guard && (() => guard.pendingPrompt(input, { toolCallId, messages: resumed })),
  }));
  return { calls, resumed };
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
