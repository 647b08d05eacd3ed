import type { Handraise } from '../../index.js';
import {
  hasCode,
  PLATFORMS,
  type BotToken,
  type BotTokenName,
  type Bots,
  type ChannelSettings,
  type Config,
  type Listener,
  type PlatformName,
  type Poster,
} from '../../internal.js';
import { endedCard, openCard } from './cards.js';
import type { Handlers, Platform, Speaker } from './platform.js';
import { takePress } from './presses.js';

/** Reads the tokens and loads the platform's packages. It sends nothing. */
export async function openPlatform(
  name: PlatformName,
  { config, token }: { config: Config; token: (name: BotTokenName) => Promise<BotToken> },
): Promise<Platform> {
  const { apiUrl } = config[name];
  if (name === 'telegram')
    return (await import('./telegram.js')).telegram(await token('telegramBot'), apiUrl);
  return (await import('./slack.js')).slack(await token('slackBot'), await token('slackApp'), apiUrl);
}

interface BotOptions {
  /** For the set-up command, which takes the bot from whoever has it. Gives what to say, if those words were for it. */
  onGreeting?: (speaker: Speaker, words: string) => Promise<string | undefined>;
}

/** All that Slack and Telegram share: what is posted, and what a press does. */
export function runBot(
  hr: Handraise,
  bots: Bots,
  platform: Platform,
  { onGreeting }: BotOptions = {},
): Listener {
  const { name } = platform;
  const handlers: Handlers = {
    press: (press) =>
      takePress(hr, bots, name, press).catch((error: unknown) => {
        // A repeat would meet the same damage, and hold up every later press.
        if (!hasCode(error, 'actor_damaged')) throw error;
        bots.warn(error);
        return { type: 'refused', text: 'It cannot be read. "handraise doctor" says more.' };
      }),
    greet: async (speaker, words) =>
      (await onGreeting?.(speaker, words)) ??
      `Your ${PLATFORMS[name]} id is ${speaker.user}, and this chat's is ${speaker.chat}.`,
    warn: (error) => bots.warn(error),
  };
  return bots.run({
    platform: name,
    id: platform.botId,
    takesOver: onGreeting !== undefined,
    listen: (signal) => platform.listen(handlers, signal),
    posterFor: (channel) => posterFor(platform, channel),
  });
}

function posterFor(platform: Platform, channel: ChannelSettings): Poster {
  return {
    async show(item, message, signal) {
      const card = openCard(item, channel);
      // A message that somebody has deleted is posted again, since its item still waits.
      const isEdited = message !== undefined && (await platform.edit(channel.id, message, card, signal));
      return { id: isEdited ? message : await platform.post(channel.id, card, signal), shown: card.preview };
    },
    async close(ending, message, signal) {
      await platform.edit(channel.id, message, endedCard(ending, channel), signal);
    },
  };
}
