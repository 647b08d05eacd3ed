import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { processWide } from '../../base/copies.js';
import type { Config } from '../../runtime/config/config.js';
import type { BotToken, BotTokenName } from '../../runtime/ports/messenger.js';
import { codeOf } from '../os/system-calls.js';
import { readTextFile } from './text-file.js';

const VARIABLES: Record<BotTokenName, string> = {
  slackBot: 'HANDRAISE_SLACK_BOT_TOKEN',
  slackApp: 'HANDRAISE_SLACK_APP_TOKEN',
  telegramBot: 'HANDRAISE_TELEGRAM_BOT_TOKEN',
};

const taken = processWide('botTokens', () => new Map<string, string>());

/**
 * Moves the bots' tokens out of this process's environment. Filtering at each spawn would miss the commands
 * that a guarded function starts for itself.
 */
export function takeBotTokens(): void {
  for (const variable of Object.values(VARIABLES)) {
    const value = process.env[variable];
    if (value === undefined) continue;
    taken.set(variable, value.trim());
    delete process.env[variable];
  }
}

/** From its variable, or else from its file. */
export async function readBotToken(name: BotTokenName, home: string, config: Config): Promise<BotToken> {
  takeBotTokens();
  const variable = VARIABLES[name];
  const file = resolve(home, fileOf(name, config).replace(/^~(?=\/)/, homedir()));
  const given = taken.get(variable);
  if (given) return { variable, file, source: variable, value: given };
  const text = await readTextFile(file, {
    code: 'invalid_config',
    mostKib: 4,
    mend: 'It is to hold one token.',
  }).catch((error: Error) => (codeOf(error.cause) === 'ENOENT' ? '' : Promise.reject(error)));
  return { variable, file, source: file, value: text.trim() || undefined };
}

function fileOf(name: BotTokenName, { slack, telegram }: Config): string {
  if (name === 'telegramBot') return telegram.botTokenFile;
  return name === 'slackBot' ? slack.botTokenFile : slack.appTokenFile;
}
