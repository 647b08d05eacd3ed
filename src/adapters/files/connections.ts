// What `handraise connect` has set up for a home: a file for each agent.
import { join } from 'node:path';
import type { Environment } from '../../base/inherited-chain.js';
import { AGENT_NAMES, type AgentName } from '../../runtime/config/worker.js';
import { readJsonFile } from './json-file.js';
import { storeOf, withoutPassword, type Location } from './location.js';

export interface Connection {
  /** With no password. */
  store: string;
  /** The Node and the folder of the scripts that the agent runs. */
  node: string;
  scripts: string;
  /** The agent's files that connecting made, and that go again if nothing else has been put in them. */
  created: string[];
}

/** What each agent sets for the commands that it runs. */
const SHELL_VARIABLES: Record<AgentName, string> = {
  claude: 'CLAUDECODE',
  codex: 'CODEX_THREAD_ID',
  gemini: 'GEMINI_CLI',
  opencode: 'OPENCODE_PID',
};

export const connectionPath = (home: string, agent: AgentName): string =>
  join(home, 'agents', `${agent}.json`);

export function readConnection(home: string, agent: AgentName): Connection | undefined {
  const found = readJsonFile<Connection>(connectionPath(home, agent));
  const { store, node, scripts, created = [] } = found ?? {};
  return store && node && scripts ? { store, node, scripts, created } : undefined;
}

/** Only an agent that is connected to this store counts, so that one may still run tests on a store of their own. */
export function isInConnectedAgent(location: Location, env: Environment): boolean {
  return AGENT_NAMES.some(
    (agent) =>
      env[SHELL_VARIABLES[agent]] &&
      readConnection(location.home, agent)?.store === withoutPassword(storeOf(location)),
  );
}
