import type { InferUITools, UIMessage } from 'ai';
import type { DeferredResult } from 'handraise/ai-sdk';
import * as z from 'zod';
import type { guardedTools } from './approvals';

export const LONGEST_TEXT = 2000;

export const refundInput = z.object({ order: z.int(), euros: z.number().positive().multipleOf(0.01) });
export const refundOutput = z.object({ reference: z.string() });

/** How a refund that waited has ended. The model reads `message`, and the customer a card with the rest. */
type Notice = Pick<DeferredResult, 'promptId' | 'status' | 'reason' | 'message'> &
  z.infer<typeof refundInput> & { reference?: string };

export type Message = UIMessage<unknown, { notice: Notice }, InferUITools<ReturnType<typeof guardedTools>>>;

export interface Transcript {
  messages: Message[];
  isReplying: boolean;
}

export const replyIdOf = (messageId: string) => `${messageId}:reply`;

/** No model is asked to word it, so the customer hears of their money even while the provider is down. */
export function noticeOf({ promptId, status, reason, message, input, output }: DeferredResult): Message {
  const { reference } = refundOutput.safeParse(output).data ?? {};
  const data = { ...refundInput.parse(input), promptId, status, reason, message, reference };
  return { id: `${promptId}:${status}`, role: 'user', parts: [{ type: 'data-notice', data }] };
}
