import { randomUUID } from 'node:crypto';
import { consumeStream, convertToModelMessages, stepCountIs, streamText } from 'ai';
import { after, type NextRequest } from 'next/server';
import * as z from 'zod';
import { guardedTools } from '../../../lib/approvals';
import { REPLY_LIMIT_MS } from '../../../lib/chat-machine';
import { instance } from '../../../lib/instance';
import { LONGEST_TEXT, replyIdOf, type Message } from '../../../lib/messages';
import { model } from '../../../lib/scripted-model';
import type { Customer } from '../../../lib/shops';
import { customerIn } from '../../../lib/sign-in';

const LARGEST_BODY_BYTES = 16_384;

/** Only the customer's new words. A history that came from the browser could claim anything. */
const body = z.object({
  id: z.string().regex(/^\w{1,64}$/),
  text: z.string().trim().min(1).max(LONGEST_TEXT),
});

export async function POST(request: NextRequest): Promise<Response> {
  const customer = customerIn(request.cookies);
  if (!customer) return new Response('Sign in first.', { status: 401 });
  // Another site's page can post a form with the customer's cookie, but not JSON.
  if (!request.headers.get('Content-Type')?.startsWith('application/json'))
    return new Response('Send JSON.', { status: 415 });
  if (Number(request.headers.get('Content-Length') ?? Infinity) > LARGEST_BODY_BYTES)
    return new Response(`Send a Content-Length of at most ${LARGEST_BODY_BYTES}.`, { status: 413 });
  const { data, error } = body.safeParse(await request.json().catch(() => undefined));
  if (error) return new Response(z.prettifyError(error), { status: 400 });

  const { hr, chats } = await instance();
  const chat = await chats.get(customer.id);
  const requestId = randomUUID();
  const message: Message = { id: data.id, role: 'user', parts: [{ type: 'text', text: data.text }] };
  const { context } = await chat.send({ type: 'asked', requestId, message });
  // Another request has answered this message, or is doing so. The browser gets that reply from ./live.
  if (context.turn?.requestId !== requestId) return new Response('');

  const tools = guardedTools(hr, customer);
  const result = streamText({
    model,
    tools,
    system: instructionsFor(customer),
    messages: await convertToModelMessages<Message>(context.messages, {
      tools,
      convertDataPart: (notice) => ({ type: 'text', text: notice.data.message }),
    }),
    stopWhen: stepCountIs(5),
    timeout: REPLY_LIMIT_MS,
  });
  return result.toUIMessageStreamResponse<Message>({
    generateMessageId: () => replyIdOf(message.id),
    onError: () => 'Something went wrong.',
    async onFinish({ outcome, responseMessage }) {
      if (outcome.status !== 'completed') await chat.send({ type: 'replyFailed', requestId });
      else await chat.send({ type: 'replied', requestId, message: responseMessage });
    },
    // The reply is finished and stored even if the browser hangs up, and a stopping instance waits for it.
    consumeSseStream: ({ stream }) => after(consumeStream({ stream })),
  });
}

function instructionsFor({ name, shop, orders }: Customer): string {
  return [
    `You are the support agent of ${shop.name}, and speak with ${name}. These are their orders:`,
    ...orders.map(({ number, item, price }) => `${number}: ${item}, €${price}`),
  ].join('\n');
}
