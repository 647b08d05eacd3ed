// What every coding agent tells us and is told, in one form. Each agent's translator is a file beside this one.
import { isRecord } from '../../text/describe.js';

export type Fields = Record<string, unknown>;

export interface AgentCall {
  tool: string;
  input: Fields;
}

export interface AgentQuestion {
  text: string;
  options: { label: string; description?: string | undefined }[];
  takesSeveral: boolean;
}

/** Something that the agent waits on a human for. */
export type AgentRequest = { call: AgentCall } & (
  | {
      type: 'permission';
      /** No rule or grant may answer it, as when an ask rule of the agent's own names it. */
      needsHuman: boolean;
      /** The agent can run an input that the human has edited. */
      takesEdit: boolean;
      /** The agent has a dialog for it, and shows that only once the hook has ended. */
      hidesDialog?: boolean;
    }
  | { type: 'questions'; questions: AgentQuestion[] }
  | { type: 'plan' }
);

export type Happening =
  | AgentRequest
  /** Before every call, whether or not the agent will ask about it. */
  | { type: 'call'; call: AgentCall }
  /** The agent shows a dialog that only its own terminal can answer. */
  | { type: 'dialog'; call?: never }
  /** With no call, whatever the agent or the subagent was asking has ended. */
  | { type: 'callEnded'; call?: AgentCall }
  | { type: 'started' | 'turnStarted' | 'ended' }
  | { type: 'turnEnded'; lastWords?: string | undefined; canGoOn: boolean };

export type AgentEvent = Happening & {
  conversation: string;
  subagent?: string | undefined;
  cwd: string;
  startedIn: string;
};

export type Reply =
  | { type: 'allow'; edit?: Fields | undefined }
  | { type: 'deny'; reason: string }
  /** Show your own dialog. An agent that cannot be told so refuses the call. */
  | { type: 'ask'; reason: string; needsApprovers?: true }
  /** The chosen labels, or free text, for each question. */
  | { type: 'answers'; answers: string[][] }
  /** A message that carries the turn on, or a note about a call that has ended. */
  | { type: 'tell'; text: string };

export interface Translator {
  /** Gives nothing for an event that it does not understand. */
  read(event: Fields): AgentEvent | undefined;
  /** Gives nothing where the agent has no way to hear the reply. */
  write(reply: Reply, event: AgentEvent): object | undefined;
}

export const isRequest = (event: AgentEvent): event is AgentEvent & AgentRequest =>
  event.type === 'permission' || event.type === 'questions' || event.type === 'plan';

export const textIn = (value: unknown): string | undefined =>
  typeof value === 'string' && value !== '' ? value : undefined;

export const callIn = (tool: unknown, input: unknown): AgentCall | undefined =>
  typeof tool === 'string' && tool !== '' && isRecord(input) ? { tool, input } : undefined;

/** Adds what Claude Code, Codex and Gemini CLI all say of where an event comes from. */
export function located(
  event: Fields,
  happening: Happening | undefined,
  startedIn?: string,
): AgentEvent | undefined {
  const [conversation, cwd] = [textIn(event.session_id), textIn(event.cwd)];
  if (!happening || !conversation || !cwd?.startsWith('/')) return undefined;
  return { ...happening, conversation, subagent: textIn(event.agent_id), cwd, startedIn: startedIn || cwd };
}

/** Claude Code, Codex and opencode list their questions alike. One that cannot be read leaves them all to the agent. */
export function questionsIn(call: AgentCall): AgentRequest | undefined {
  const list: unknown[] = Array.isArray(call.input.questions) ? call.input.questions : [];
  const questions = list
    .filter(isRecord)
    .flatMap(({ question, options, multiSelect, multiple, isSecret }) => {
      const listed: unknown[] = Array.isArray(options) ? options : [];
      const read = listed
        .filter(isRecord)
        .flatMap(({ label, description }) =>
          typeof label === 'string' && label.trim() ? { label, description: textIn(description) } : [],
        );
      const text = textIn(question);
      const isReadable = text?.trim() && read.length === listed.length && !isSecret;
      return text && isReadable
        ? { text, options: read, takesSeveral: multiSelect === true || multiple === true }
        : [];
    });
  return list.length > 0 && questions.length === list.length
    ? { type: 'questions', call, questions }
    : undefined;
}

/** The files that a patch of Codex or opencode touches, which rules then find under `file_path`. */
export const filesInPatch = (patch: string): string[] =>
  Array.from(patch.matchAll(/^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.+)$/gm), ([, file = '']) =>
    file.trim(),
  );

/** Whether a pattern of an agent's own rules matches from the start of some word. `*` stands for anything. */
export function hasPattern(text: string, pattern: string): boolean {
  const [first = '', ...rest] = pattern.split('*').map((piece) => piece.trim());
  let at = text.indexOf(first);
  while (at > 0 && /\w/.test(text.charAt(at - 1))) at = text.indexOf(first, at + 1);
  for (const piece of rest) if (at !== -1) at = text.indexOf(piece, at);
  return at !== -1;
}
