// Runs inside opencode, which has plugins where the others have hooks. It starts the hook for each event, so the
// rules and the store stay in a process of our own. If that fails, opencode goes on as it would alone.
import { spawn, type ChildProcess } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { fromJsonText } from '../../internal.js';
import type { Fields, Reply } from './events.js';

interface Opencode {
  directory: string;
  /** Its typed methods lack the routes that answer with a reason, or answer a question. */
  client: { _client: { post(request: { url: string; body: object }): Promise<unknown> } };
}

interface Config {
  permission?: unknown;
  agent?: Record<string, { permission?: unknown } | undefined>;
  mcp?: Fields;
}

interface BusEvent {
  type: string;
  properties: {
    id?: string;
    requestID?: string;
    sessionID?: string;
    tool?: { callID: string };
    info?: { parentID?: string };
  };
}

/** `hook` and `mcp` are the words that start each. */
export function pluginFor(
  { hook: [program = '', ...args], mcp }: { hook: string[]; mcp: string[] },
  opencode: Opencode,
) {
  const parents = new Map<string, string>();
  /** By session, what it has called in this turn and what it last said. */
  const turns = new Map<string, { calls: Map<string, Fields>; lastWords?: string; wasCutShort?: boolean }>();
  const waitingHooks = new Map<string, ChildProcess>();
  let permissions: unknown[] = [];

  const rootOf = (session: string): string =>
    parents.has(session) ? rootOf(parents.get(session) ?? '') : session;
  const turnOf = (session: string) =>
    turns.get(session) ?? turns.set(session, { calls: new Map() }).get(session);
  const post = (url: string, body: object) => opencode.client._client.post({ url, body });

  /** With `waitsAs`, the hook can be stopped by that id once opencode no longer waits. */
  async function run(session: string, event: Fields, waitsAs?: string): Promise<Reply | undefined> {
    const child = spawn(program, args, { stdio: ['pipe', 'pipe', 'ignore'] }).on('error', () => {});
    if (waitsAs) waitingHooks.set(waitsAs, child);
    const from = {
      session_id: rootOf(session),
      agent_id: parents.has(session) ? session : undefined,
      cwd: opencode.directory,
    };
    child.stdin.on('error', () => {}).end(JSON.stringify({ ...event, ...from }));
    const reply = await text(child.stdout)
      .then(fromJsonText<Reply>)
      .catch(() => undefined);
    if (waitsAs && waitingHooks.get(waitsAs) === child) waitingHooks.delete(waitsAs);
    return reply;
  }

  async function onEvent({ type, properties: request }: BusEvent): Promise<unknown> {
    const { id, requestID = '', sessionID: session = '', info } = request;
    switch (type) {
      case 'session.created':
      case 'session.updated':
        return info?.parentID && parents.set(session, info.parentID);
      case 'permission.asked': {
        const call = turns.get(session)?.calls.get(request.tool?.callID ?? '');
        const reply = await run(session, { type, request, permissions, ...call }, id);
        const body = reply?.type === 'deny' ? { reply: 'reject', message: reply.reason } : { reply: 'once' };
        return (reply?.type === 'allow' || reply?.type === 'deny') && post(`/permission/${id}/reply`, body);
      }
      case 'question.asked': {
        const reply = await run(session, { type, request }, id);
        // A refusal has no room for a reason, and an answer may be any text.
        const answers =
          reply?.type === 'answers' ? reply.answers : reply?.type === 'deny' && [[reply.reason]];
        return answers && post(`/question/${id}/reply`, { answers });
      }
      case 'permission.replied':
      case 'question.replied':
      case 'question.rejected':
        return waitingHooks.get(requestID)?.kill();
      case 'session.error':
        return Object.assign(turns.get(session) ?? {}, { wasCutShort: true });
      case 'session.idle': {
        const turn = turns.get(session);
        if (!turns.delete(session) || parents.has(session)) return undefined;
        const reply = await run(
          session,
          { type, lastWords: turn?.lastWords, wasCutShort: turn?.wasCutShort },
          session,
        );
        return (
          reply?.type === 'tell' &&
          post(`/session/${session}/prompt_async`, { parts: [{ type: 'text', text: reply.text }] })
        );
      }
      case 'session.deleted':
        return parents.delete(session) || run(session, { type });
      default:
        return undefined;
    }
  }

  return {
    async config(config: Config) {
      permissions = [
        config.permission,
        ...Object.values(config.agent ?? {}).map((agent) => agent?.permission),
      ];
      config.mcp = { handraise: { type: 'local', command: mcp }, ...config.mcp };
    },
    async event({ event }: { event: BusEvent }) {
      void onEvent(event).catch(() => {});
    },
    async 'chat.message'({ sessionID }: { sessionID: string }) {
      waitingHooks.get(sessionID)?.kill();
      turnOf(sessionID);
      if (!parents.has(sessionID)) await run(sessionID, { type: 'chat.message' });
    },
    async 'experimental.text.complete'({ sessionID }: { sessionID: string }, said: { text: string }) {
      Object.assign(turnOf(sessionID) ?? {}, { lastWords: said.text });
    },
    async 'tool.execute.before'(
      { tool, sessionID, callID }: { tool: string; sessionID: string; callID: string },
      call: { args: unknown },
    ) {
      turnOf(sessionID)?.calls.set(callID, { tool, args: call.args });
      const reply = await run(sessionID, { type: 'tool.execute.before', tool, args: call.args });
      if (reply?.type === 'deny') throw new Error(reply.reason);
    },
    async 'tool.execute.after'({ sessionID, callID }: { sessionID: string; callID: string }) {
      turns.get(sessionID)?.calls.delete(callID);
    },
  };
}
