import type { AgentName } from '../../../internal.js';
import type { AgentSetup } from './agent-setup.js';
import { claudeSetup } from './claude.js';
import { codexSetup } from './codex.js';
import { geminiSetup } from './gemini.js';
import { opencodeSetup } from './opencode.js';

export const SETUPS: Record<AgentName, AgentSetup> = {
  claude: claudeSetup,
  codex: codexSetup,
  gemini: geminiSetup,
  opencode: opencodeSetup,
};
