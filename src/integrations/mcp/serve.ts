import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import manifest from '../../../package.json' with { type: 'json' };
import type { Handraise } from '../../index.js';
import { Agent, type AgentOptions } from './agent.js';
import { boardTools } from './board-tools.js';
import { conchTools } from './conch-tools.js';
import { promptTools } from './prompt-tools.js';

const INSTRUCTIONS = `These tools reach a human who is not in this conversation. Ask them for approvals and answers, take turns with other agents to speak to them, and work on their board of tasks. Only they can approve, unblock or accept anything. "pending" is never a yes.`;

interface ServeOptions extends AgentOptions {
  signal: AbortSignal;
  onError: (error: Error) => void;
}

export function serverFor(agent: Agent): McpServer {
  const server = new McpServer(
    { name: 'handraise', version: manifest.version },
    { instructions: INSTRUCTIONS },
  );
  for (const register of [...promptTools(agent), ...conchTools(agent), ...boardTools(agent)])
    register(server, (meta) => agent.joinClientsSession(meta));
  return server;
}

/** Serves one client on stdin and stdout, until it leaves or the signal aborts. */
export async function serveMcp(hr: Handraise, { signal, onError, ...options }: ServeOptions): Promise<void> {
  const agent = new Agent(hr, options);
  await new Promise<void>((resolve) => {
    // `serveStdio` keeps `onclose` for itself, and the agent must know before its requests are aborted.
    const transport = new (class extends StdioServerTransport {
      override close(): Promise<void> {
        agent.isLeaving = true;
        return super.close().finally(resolve);
      }
    })();
    serveStdio(() => serverFor(agent), { transport, onerror: onError });
    if (signal.aborted) void transport.close();
    else signal.addEventListener('abort', () => void transport.close());
  });
  await agent.turns.leave();
}
