import type { Diagnosis } from '../../index.js';
import { openPlatform } from '../../integrations/chat/bot.js';
import { MissingToken } from '../../integrations/chat/platform.js';
import {
  chatPlatformsIn,
  configPathOf,
  hasCode,
  loadConfig,
  readBotToken,
  toError,
  type BotTokenName,
  type Location,
} from '../../internal.js';

/** Adds a check of each configured bot's tokens, for which it asks the platform. */
export async function withBots(diagnosis: Diagnosis, location: Location): Promise<Diagnosis> {
  if (!diagnosis.passed.includes('config')) return diagnosis;
  const config = await loadConfig(configPathOf(location));
  const token = (name: BotTokenName) => readBotToken(name, location.home, config);
  const [passed, findings] = [[...diagnosis.passed], [...diagnosis.findings]];
  for (const name of chatPlatformsIn(config)) {
    try {
      await (await openPlatform(name, { config, token })).check(new AbortController().signal);
      passed.push(name);
    } catch (error) {
      // The process that runs the bot may have a token in its environment that this one lacks.
      const severity =
        error instanceof MissingToken && diagnosis.passed.includes('channels') ? 'warning' : 'problem';
      const mend = hasCode(error, 'invalid_config')
        ? `Do that, and run doctor again. "handraise chat ${name}" says how to get a token.`
        : `Check the network${config[name].apiUrl ? `, and ${name}.apiUrl` : ''}.`;
      findings.push({ check: name, severity, message: toError(error).message, mend });
    }
  }
  return { healthy: findings.every(({ severity }) => severity !== 'problem'), passed, findings };
}
