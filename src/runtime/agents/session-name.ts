import { basename } from 'node:path';

interface Conversation {
  agent: string;
  conversation: string;
}

export const agentSessionId = ({ agent, conversation }: Conversation) => `${agent}-${conversation}`;

/** The session that a connected agent asks in. The hook, which starts before every call, seldom needs `node:crypto`. */
export async function agentSessionName(running: Conversation & { repository: string }): Promise<string> {
  const { hash } = await import('node:crypto');
  return `${running.agent}:${basename(running.repository)}:${hash('sha256', agentSessionId(running)).slice(0, 6)}`;
}
