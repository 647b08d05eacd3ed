import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ownFile, type AgentSetup, type Commands } from './agent-setup.js';

const pluginOf = ({
  scripts,
  hook,
  mcp,
}: Commands) => `const commands = ${JSON.stringify({ hook, mcp }, undefined, 2)};

// If handraise has been removed, opencode goes on without it.
export const Handraise = (opencode) =>
  import(${JSON.stringify(pathToFileURL(join(scripts, 'opencode-plugin.js')).href)}).then(
    ({ pluginFor }) => pluginFor(commands, opencode),
    () => ({}),
  );
`;

export const opencodeSetup: AgentSetup = {
  title: 'opencode',
  files: () => [
    ownFile(
      resolve(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'opencode/plugins/handraise.js'),
      '//',
      pluginOf,
    ),
  ],
  notes: () => [
    'Start it again. Its permissions and questions can then be answered at its terminal or in the inbox.',
  ],
  obstacles: async () =>
    /^(?:1|true)$/i.test(process.env.OPENCODE_PURE ?? '')
      ? [{ message: 'OPENCODE_PURE turns plugins off.', mend: 'Unset it.' }]
      : [],
};
