import { randomUUID } from 'node:crypto';
import { generateText, stepCountIs, tool, type ModelMessage } from 'ai';
import type { Handraise } from 'handraise';
import { guardTools, prepareResume } from 'handraise/ai-sdk';
import * as z from 'zod';
import { model } from '../frameworks/ai-sdk-model.js';
import type { Files } from './files.js';

export interface Chat {
  messages: ModelMessage[];
  /** The model's last word, once there is one. */
  reply?: string;
}

const refund = tool({
  description: 'Refunds an order.',
  inputSchema: z.object({ order: z.number(), euros: z.number() }),
  execute({ order, euros }) {
    console.log(`Refunding order ${order}.`);
    return `Refunded €${euros} for order ${order}.`;
  },
});

/** A chat's id is also its session's name, so a prompt leads back to its chat. */
export class Chats {
  readonly #hr: Handraise;
  readonly #files: Files<Chat>;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(hr: Handraise, files: Files<Chat>) {
    this.#hr = hr;
    this.#files = files;
  }

  async begin(text: string): Promise<string> {
    const id = `chat-${randomUUID()}`;
    await this.#files.set(id, { messages: [{ role: 'user', content: text }] });
    await this.advance(id);
    return id;
  }

  /**
   * Runs the chat as far as it can go without a human. One at a time, or an answer that came before a
   * suspended run was saved would be missed. A busy server would have a queue for each chat.
   */
  advance(id: string): Promise<void> {
    const advanced = this.#queue.then(() => this.#advance(id));
    this.#queue = advanced.catch(() => {});
    return advanced;
  }

  async #advance(id: string): Promise<void> {
    const chat = await this.#files.get(id);
    if (!chat) return;
    const tools = guardTools({ refund }, { session: this.#hr.session(id), mode: 'suspend', expiresIn: '1d' });
    const isNew = chat.messages.at(-1)?.role === 'user';
    const messages = isNew ? chat.messages : await prepareResume(chat.messages, tools);
    if (!messages) return;

    const { response, text, finishReason } = await generateText({
      model,
      tools,
      messages,
      stopWhen: stepCountIs(5),
    });
    const reply = finishReason === 'tool-calls' ? undefined : text;
    await this.#files.set(id, { messages: [...messages, ...response.messages], reply });
    console.log(`${id} ${reply === undefined ? 'waits for a human' : 'has its reply'}.`);
  }
}
