// What the three examples share: a store, a human at the terminal, and the refund that needs their approval.
import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { open, type OnOpen } from 'handraise';
import * as z from 'zod';
import { Human } from '../agent-loop/human.js';
import { say } from '../agent-loop/terminal.js';

const home = resolve(process.env.HANDRAISE_HOME || fileURLToPath(new URL('../../.example', import.meta.url)));
export const hr = await open({ home });
export const session = hr.session(`shop-${randomUUID().slice(0, 8)}`);

export const refundSchema = z.object({ order: z.number(), euros: z.number() });
export const refundOrder = ({ order, euros }: z.infer<typeof refundSchema>) =>
  `Refunded €${euros} for order ${order}.`;

/** Optional: every prompt is in `handraise inbox` anyway. */
export const onOpen: OnOpen = async (prompt) => {
  say(`The model wants to call ${prompt.tool} with ${JSON.stringify(prompt.input)}.`);
  const decided = new AbortController();
  await Promise.all([
    new Human(hr, home).askToApprove(prompt, decided.signal),
    hr.prompts.wait(prompt.id).finally(() => decided.abort()),
  ]);
};
