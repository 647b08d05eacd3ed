/** All that the agent needs of a model. To use a real one, map these to its provider's messages. */
export type Model = (messages: readonly Message[], signal: AbortSignal) => Promise<Reply>;

export type Message = { role: 'user'; text: string } | Reply | { role: 'tool'; call: ToolCall; text: string };

/** A reply with no calls ends the run. */
export interface Reply {
  role: 'assistant';
  text: string;
  calls: ToolCall[];
}

export type ToolRequest =
  | { type: 'lookUp'; topic: string }
  | { type: 'delegate'; task: string }
  | { type: 'ask'; question: string; choices: string[] }
  | { type: 'refund'; order: number; method: string };

/** Its `id` is unique within its reply. */
export type ToolCall = ToolRequest & { id: string };
