import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { AssistantContent, ModelMessage, ToolApprovalRequest, ToolCallPart, ToolContent } from 'ai';
import * as z from 'zod';

type Part = Exclude<AssistantContent, string>[number] | ToolContent[number];

function partsOf(message: ModelMessage | undefined): readonly Part[] {
  if (message?.role !== 'assistant' && message?.role !== 'tool') return [];
  return typeof message.content === 'string' ? [] : message.content;
}

const isCall =
  (callId: string) =>
  (part: Part): part is ToolCallPart =>
    part.type === 'tool-call' && part.toolCallId === callId;

const isResult = (callId: string) => (part: Part) =>
  part.type === 'tool-result' && part.toolCallId === callId;

/** Whether the SDK runs this call for an approval in the last message, and not because the model just made it. */
export function isResumed(messages: readonly ModelMessage[], callId: string): boolean {
  const last = partsOf(messages.at(-1));
  const answered = new Set(
    last.filter((part) => part.type === 'tool-approval-response').map((part) => part.approvalId),
  );
  const isAnswered = (part: Part) =>
    part.type === 'tool-approval-request' && part.toolCallId === callId && answered.has(part.approvalId);
  return answered.size > 0 && !last.some(isResult(callId)) && messages.flatMap(partsOf).some(isAnswered);
}

/** The history as the model saw it when it made the latest call with this id. */
export function before(messages: readonly ModelMessage[], callId: string): readonly ModelMessage[] {
  const index = messages.findLastIndex((message) => partsOf(message).some(isCall(callId)));
  return index === -1 ? messages : messages.slice(0, index);
}

const keyParts = z.array(z.union([z.string(), z.number()]));
const storedPlace = z.object({ key: keyParts, anchor: keyParts });

type Place = z.output<typeof storedPlace>;

/**
 * Where a call stands in its conversation. The SDK adds user messages that it leaves out of the history that it
 * returns, as for steering, and those change the key. The anchor is less exact, and they do not change it.
 */
export function placeOf(
  earlier: readonly ModelMessage[],
  callId: string,
  turn: string | number | undefined,
): Place {
  const first = earlier.filter(({ role }) => role === 'user').slice(0, 1);
  const repeats = earlier.flatMap(partsOf).filter(isCall(callId)).length;
  return {
    key: keyOf(earlier, callId, turn),
    anchor: turn === undefined ? [digestOfUserText(first), repeats, callId] : [turn, callId],
  };
}

/** The key with which a resumed call suspended, given the `meta` of the stored calls that are equal to it. */
export function resumedKey({ key, anchor }: Place, stored: readonly unknown[]): Place['key'] {
  const places = stored.flatMap((meta) => storedPlace.safeParse(meta).data ?? []);
  if (places.some((place) => isDeepStrictEqual(place.key, key))) return key;
  return places.findLast((place) => isDeepStrictEqual(place.anchor, anchor))?.key ?? key;
}

/**
 * The turn, how often the id has come in it, and the id. A turn is known by what the user has said so far.
 * Unlike the count or the shape of the messages, that survives a trip through a database or a chat UI.
 * A turn that has a name depends on nothing before it, so earlier turns may be trimmed away.
 */
function keyOf(
  earlier: readonly ModelMessage[],
  callId: string,
  turn: string | number | undefined,
): Place['key'] {
  const lastSaid = earlier.findLastIndex(({ role }) => role === 'user');
  const ofTurn = earlier.slice(Math.max(lastSaid, 0));
  const repeats = ofTurn.flatMap(partsOf).filter(isCall(callId)).length;
  return [turn ?? '', digestOfUserText(turn === undefined ? earlier : ofTurn), repeats, callId];
}

function digestOfUserText(messages: readonly ModelMessage[]): string {
  const texts = messages
    .filter((message) => message.role === 'user')
    .map(({ content }) =>
      typeof content === 'string'
        ? content
        : content.map((part) => (part.type === 'text' ? part.text : '')).join(''),
    );
  return hash('sha256', JSON.stringify(texts), 'base64url');
}

/** The calls of the model's last reply that wait for approval and have no result, if the history ends there. */
export function suspendedCalls(
  messages: readonly ModelMessage[],
): { request: ToolApprovalRequest; call: ToolCallPart }[] {
  const reply = messages.findLastIndex(({ role }) => role !== 'tool');
  const parts = messages.slice(reply).flatMap(partsOf);
  return parts
    .filter((part) => part.type === 'tool-approval-request')
    .flatMap((request) => {
      const call = parts.find(isCall(request.toolCallId));
      return call && !parts.some(isResult(call.toolCallId)) ? [{ request, call }] : [];
    });
}

/** The ids of the calls that waited for approval, anywhere in the history, and have had no result since. */
export function overtakenCalls(messages: readonly ModelMessage[]): string[] {
  const waiting = new Set<string>();
  for (const part of messages.flatMap(partsOf)) {
    if (part.type === 'tool-approval-request') waiting.add(part.toolCallId);
    if (part.type === 'tool-result') waiting.delete(part.toolCallId);
  }
  return [...waiting];
}
