// What the user does at Slack or Telegram, in their words.
import type { BotTokenName, PlatformName } from '../../internal.js';

export const SLACK_MANIFEST = {
  display_information: { name: 'handraise', description: 'Approvals and questions from your agents' },
  features: {
    bot_user: { display_name: 'handraise', always_online: false },
    app_home: { messages_tab_enabled: true, messages_tab_read_only_enabled: false },
    slash_commands: [
      { command: '/handraise', description: 'Link your account, or show its id', should_escape: false },
    ],
  },
  oauth_config: { scopes: { bot: ['chat:write', 'chat:write.public', 'commands'] } },
  settings: { socket_mode_enabled: true, interactivity: { is_enabled: true }, token_rotation_enabled: false },
};

interface Steps {
  toMakeBot: string[];
  tokens: { name: BotTokenName; label: string }[];
  toSendCode(bot: string, code: string): string[];
}

export const STEPS: Record<PlatformName, Steps> = {
  slack: {
    toMakeBot: [
      '1. At https://api.slack.com/apps, choose "Create New App", then "From a manifest", and paste this:',
      '',
      ...JSON.stringify(SLACK_MANIFEST, undefined, 2).split('\n'),
      '',
      '2. Under "Install App", install it. That gives the bot token, xoxb-…',
      '3. Under "Basic Information", make an app-level token with the scope connections:write, xapp-…',
    ],
    tokens: [
      { name: 'slackBot', label: 'Bot token' },
      { name: 'slackApp', label: 'App-level token' },
    ],
    toSendCode: (bot, code) => [
      `In the channel that is to get the inbox, or in a message to @${bot}, send:`,
      '',
      `  /handraise ${code}`,
      '',
      `For a private channel, first send: /invite @${bot}`,
    ],
  },
  telegram: {
    toMakeBot: [
      '1. In Telegram, open https://t.me/BotFather and send /newbot.',
      '2. Choose its names. BotFather gives you its token, 123456:ABC…',
    ],
    tokens: [{ name: 'telegramBot', label: 'Bot token' }],
    toSendCode: (bot, code) => [
      'Open this link, and press Start:',
      '',
      `  https://t.me/${bot}?start=${code}`,
      '',
      `For a group, add the bot to it, and there send: /start@${bot} ${code}`,
    ],
  },
};
