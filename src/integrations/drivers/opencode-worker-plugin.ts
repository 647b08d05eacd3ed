// Runs inside an opencode that works on a task. Its server tells of a call only once it runs, so deny rules need this.
import { fromJsonText } from '../../internal.js';
import { pluginFor } from '../coding-agents/opencode-plugin.js';

export async function Handraise(opencode: Parameters<typeof pluginFor>[1]) {
  const hook = fromJsonText<string[]>(process.env.HANDRAISE_HOOK) ?? [];
  const plugin = pluginFor({ hook, mcp: [] }, opencode);
  return {
    'tool.execute.before': plugin['tool.execute.before'],
    'tool.execute.after': plugin['tool.execute.after'],
    /** With the password, a command could answer the agent's own requests. */
    async 'shell.env'(_: unknown, { env }: { env: Record<string, string> }) {
      env.OPENCODE_SERVER_PASSWORD = '';
    },
  };
}
