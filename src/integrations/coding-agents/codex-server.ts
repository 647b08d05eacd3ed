// Codex shows no dialog while a hook runs. But its terminal is a client of a server, which puts each request to all
// the clients of the conversation and takes the first answer. So we join as one more, and let the hook end.
import { isDeepStrictEqual } from 'node:util';
import { WebSocket } from 'ws';
import { commandWords, fromJsonText } from '../../internal.js';
import { isRecord } from '../../text/describe.js';
import type { Dialog } from './ask-human.js';
import { codexSocket, serverResultOf } from './codex.js';
import { textIn, type AgentEvent, type AgentRequest, type Fields, type Reply } from './events.js';

type Request = AgentEvent & AgentRequest;

interface Message {
  id?: number | string;
  method?: string;
  params?: Fields;
  result?: Fields;
}

const JOINING_MS = 20_000;
/** No request comes if another hook has answered. */
const REQUEST_MS = 60_000;
/** Models take no longer name, so a hook may know such a tool by a shortened one. */
const LONGEST_TOOL_NAME = 64;

const plainName = (name: string) => name.replaceAll(/\W/g, '_');

/**
 * Throws unless the server runs this conversation. `onJoined` must let the hook end: only then does Codex ask.
 * Gives nothing if it never does.
 */
export async function joinCodexDialog(
  request: Request,
  onJoined: () => void,
): Promise<{ dialog: Dialog; request: Request } | undefined> {
  const threadId = request.subagent ?? request.conversation;
  const server = new Server();
  const closed = new AbortController();
  const giveUp = setTimeout(() => server.close(), JOINING_MS);
  try {
    await server.opened;
    await server.call('initialize', { clientInfo: { name: 'handraise', version: '1' } });
    await server.send({ method: 'initialized' });
    const { data: loaded } = await server.call('thread/loaded/list', {});
    if (!Array.isArray(loaded) || !loaded.includes(threadId)) throw new Error('It runs elsewhere.');
    await server.call('thread/resume', { threadId, excludeTurns: true });
    // The requests that were open already are sent again, and lie before the answer to this.
    await server.call('thread/loaded/list', {});
  } catch (error) {
    server.close();
    throw error;
  } finally {
    clearTimeout(giveUp);
  }

  const isHere = ({ params }: Message) => params?.threadId === threadId;
  const coming = server.next(
    (message) => isHere(message) && (isAbout(request, message) || isPast(request, message)),
  );
  const timer = setTimeout(() => server.close(), REQUEST_MS);
  onJoined();
  const asked = await coming.finally(() => clearTimeout(timer));
  if (asked?.id === undefined) {
    server.close();
    return undefined;
  }

  const { id, params = {} } = asked;
  const isResolved = (message: Message) =>
    isHere(message) && message.method === 'serverRequest/resolved' && message.params?.requestId === id;
  let hasAnswered = false;
  void server.next(isResolved).then(() => hasAnswered || closed.abort());
  async function send(reply: Reply): Promise<void> {
    closed.signal.throwIfAborted();
    // A refusal has no room for a reason, so that goes into the turn as a message.
    if ('reason' in reply) {
      const input = [{ type: 'text', text: reply.reason }];
      await server.call('turn/steer', { threadId, expectedTurnId: params.turnId, input }).catch(() => {});
    }
    hasAnswered = true;
    await server.send({ id, result: serverResultOf(reply, asked?.method, params) });
  }

  // Only the server says in which folder the command is to run.
  const workdir = textIn(params.cwd);
  const { call } = request;
  const input = workdir && workdir !== request.cwd ? { ...call.input, workdir } : call.input;
  return {
    dialog: { send, closed: closed.signal, close: () => server.close() },
    request: { ...request, call: { ...call, input } },
  };
}

/** Whether the server's request is the one that the hook told of. An answer to another would approve that. */
export function isAbout({ type, call: { tool, input } }: Request, { method, params = {} }: Message): boolean {
  if (type === 'questions') return method === 'item/tool/requestUserInput';
  // A conversation applies one patch at a time.
  if (tool === 'apply_patch') return method === 'item/fileChange/requestApproval';
  if (tool.startsWith('mcp__')) {
    const meta = isRecord(params._meta) ? params._meta : {};
    const server = plainName(`mcp__${String(params.serverName)}__`);
    const named = server + plainName(String(meta.tool_name));
    return (
      method === 'mcpServer/elicitation/request' &&
      meta.codex_approval_kind === 'mcp_tool_call' &&
      (named.length > LONGEST_TOOL_NAME ? plainName(tool).startsWith(server) : plainName(tool) === named) &&
      isDeepStrictEqual(meta.tool_params ?? {}, input)
    );
  }
  return (
    method === 'item/commandExecution/requestApproval' &&
    commandWords(textIn(params.command) ?? '')?.at(-1) === input.command
  );
}

function isPast({ call }: Request, { method, params = {} }: Message): boolean {
  const ended = method === 'item/completed' && isRecord(params.item) ? params.item.type : undefined;
  return method === 'turn/completed' || (call.tool === 'apply_patch' && ended === 'fileChange');
}

/** JSON-RPC over the server's socket. Whoever waits for a message gets nothing once it has closed. */
class Server {
  readonly opened: Promise<unknown>;
  readonly #socket = new WebSocket(`ws+unix://${codexSocket()}:/`, { perMessageDeflate: false });
  readonly #listeners = new Set<(message: Message | undefined) => void>();
  #calls = 0;

  constructor() {
    const tell = (message?: Message) => this.#listeners.forEach((listener) => listener(message));
    this.opened = new Promise((resolve, reject) => this.#socket.once('open', resolve).on('error', reject));
    this.#socket
      .on('message', (data: Buffer) => tell(fromJsonText<Message>(data.toString())))
      .on('close', () => tell());
  }

  next(isWanted: (message: Message) => boolean): Promise<Message | undefined> {
    return new Promise((resolve) => {
      const listener = (message: Message | undefined) => {
        if (message && !isWanted(message)) return;
        this.#listeners.delete(listener);
        resolve(message);
      };
      if (this.#socket.readyState === WebSocket.OPEN) this.#listeners.add(listener);
      else resolve(undefined);
    });
  }

  send(message: Message): Promise<void> {
    return new Promise((resolve, reject) =>
      this.#socket.send(JSON.stringify(message), (error) => (error ? reject(error) : resolve())),
    );
  }

  async call(method: string, params: Fields): Promise<Fields> {
    const id = `handraise-${++this.#calls}`;
    const [answer] = await Promise.all([
      this.next((message) => message.id === id),
      this.send({ id, method, params }),
    ]);
    if (!answer?.result) throw new Error(`Codex's server refused ${method}.`);
    return answer.result;
  }

  close(): void {
    this.#socket.close();
  }
}
