import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile, rename, writeFile } from 'node:fs/promises';
import type { Message, Reply, ToolResult } from './model.js';

interface Saved {
  session: string;
  messages: Message[];
}

interface Turn {
  turn: number;
  reply: Reply;
}

/** The conversation, on disk. handraise keeps prompts and results; the messages are yours to keep. */
export class Transcript {
  /** Keys count within a session, so each run has its own, and inherits no answers from the last. */
  readonly session: string;
  readonly #messages: Message[];
  readonly #file: string;

  static async begin(file: string, task: string): Promise<Transcript> {
    const transcript = new Transcript(file, { session: `agent-${randomUUID().slice(0, 8)}`, messages: [] });
    await transcript.#add({ role: 'user', text: task });
    return transcript;
  }

  static async load(file: string): Promise<Transcript | undefined> {
    if (!existsSync(file)) return undefined;
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- only `#add` writes this file
    return new Transcript(file, JSON.parse(await readFile(file, 'utf8')) as Saved);
  }

  private constructor(file: string, { session, messages }: Saved) {
    this.session = session;
    this.#messages = messages;
    this.#file = file;
  }

  get messages(): readonly Message[] {
    return this.#messages;
  }

  /** The model's last reply, if no results have followed it. */
  get openTurn(): Turn | undefined {
    const last = this.#messages.at(-1);
    return last?.role === 'assistant' ? { turn: this.#turnCount, reply: last } : undefined;
  }

  get isFinished(): boolean {
    return this.openTurn?.reply.calls.length === 0;
  }

  async addReply(reply: Reply): Promise<Turn> {
    await this.#add(reply);
    return { turn: this.#turnCount, reply };
  }

  addResults(results: ToolResult[]): Promise<void> {
    return this.#add({ role: 'tool', results });
  }

  get #turnCount(): number {
    return this.#messages.filter(({ role }) => role === 'assistant').length;
  }

  /** Written aside and then renamed, so that a crash leaves the old file or the new, never half of one. */
  async #add(message: Message): Promise<void> {
    this.#messages.push(message);
    const saved: Saved = { session: this.session, messages: this.#messages };
    const draft = `${this.#file}.${process.pid}`;
    await writeFile(draft, JSON.stringify(saved, null, 2), { flush: true });
    await rename(draft, this.#file);
  }
}
