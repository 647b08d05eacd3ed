import type { AgentName } from '../../internal.js';
import { claude } from './claude.js';
import { codex } from './codex.js';
import type { Translator } from './events.js';
import { gemini } from './gemini.js';
import { opencode } from './opencode.js';

export const TRANSLATORS: Record<AgentName, Translator> = { claude, codex, gemini, opencode };
