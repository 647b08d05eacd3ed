import type { GuardOutcome } from 'handraise';
import type { ShellInput } from './shell-tool.js';

/** All that the loop needs of a model. To use a real one, map these to its provider's messages. */
export type Model = (messages: readonly Message[]) => Promise<Reply>;

export type Message = { role: 'user'; text: string } | Reply | { role: 'tool'; results: ToolResult[] };

/** A reply with no calls ends the run. */
export interface Reply {
  role: 'assistant';
  text: string;
  calls: ToolCall[];
}

export interface ToolCall {
  /** Unique only within its reply, as with some real models. That is why a key also has the turn. */
  id: string;
  input: ShellInput;
}

export interface ToolResult {
  callId: string;
  status: GuardOutcome['status'];
  text: string;
}
