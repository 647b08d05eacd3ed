import { setTimeout as pause } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Message, Model, Reply, ToolRequest } from './model.js';

const THINKING_MS = 400;

const order = { type: 'lookUp', topic: 'order 17' } satisfies ToolRequest;
const parcel = { type: 'lookUp', topic: 'parcel 17' } satisfies ToolRequest;
const policy = { type: 'lookUp', topic: 'returns policy' } satisfies ToolRequest;
const research = { type: 'delegate', task: 'Find out what we offer for broken goods.' } satisfies ToolRequest;
const question = {
  type: 'ask',
  question: 'How shall I refund order 17?',
  choices: ['card', 'voucher'],
} satisfies ToolRequest;

/** Stands in for a language model. Like one, it takes a while, and knows only what the messages tell it. */
export const scriptedModel: Model = async (messages, signal) => {
  await pause(THINKING_MS, undefined, { signal });
  return messages[0]?.text === research.task ? asSubagent(messages) : asAgent(messages);
};

function asAgent(messages: readonly Message[]): Reply {
  const found = resultOf(messages, order);
  if (!found)
    return reply(
      "I'll check the order and the parcel, and have a subagent read the policy.",
      order,
      parcel,
      research,
    );
  if (isError(found)) return reply("I can't go on without the order, so I'll look again.", order);

  const method = resultOf(messages, question);
  if (!method) return reply("The carrier doesn't answer, but a refund is due either way.", question);
  if (isError(method)) return reply('Nobody chose a method, so I have refunded nothing.');

  const refund: ToolRequest = { type: 'refund', order: 17, method };
  const receipt = resultOf(messages, refund);
  if (!receipt) return reply(`By ${method} it is.`, refund);
  return reply(
    isError(receipt)
      ? 'The refund did not go through, so I leave it to you.'
      : "Order 17 is refunded. That's all from me.",
  );
}

function asSubagent(messages: readonly Message[]): Reply {
  const found = resultOf(messages, policy);
  return found && !isError(found)
    ? reply(`The policy says: ${found}`)
    : reply("I'll read the policy.", policy);
}

function resultOf(messages: readonly Message[], request: ToolRequest): string | undefined {
  const isResult = (message: Message) =>
    message.role === 'tool' && isDeepStrictEqual(message.call, { ...request, id: message.call.id });
  return messages.findLast(isResult)?.text;
}

const isError = (result: string) => /^\w*Error\b/.test(result);

function reply(text: string, ...requests: ToolRequest[]): Reply {
  return {
    role: 'assistant',
    text,
    calls: requests.map((request, n) => ({ ...request, id: `call_${n + 1}` })),
  };
}
