import type { Command } from 'commander';
import type { SetUpFlags } from '../chat/set-up.js';
import { withRuntime } from '../invocation.js';
import { parseText, parseWait } from '../parsers.js';

const EPILOGUE = `
Each says how to make the bot, checks its token, and waits for a message from you,
by which it learns your account and the chat. Run it again for each further person.
"handraise serve", "work" or "inbox" then posts what waits, and takes the answers.`;

export function addChat(program: Command): void {
  const chat = program
    .command('chat')
    .helpGroup('Answer:')
    .description('set up Slack or Telegram, to answer from there')
    .addHelpText('after', EPILOGUE);
  const add = (platform: 'slack' | 'telegram', description: string) =>
    chat
      .command(platform)
      .description(description)
      .option('--person <name>', 'whose account it is (default: $USER)', parseText)
      .option('--wait <duration>', 'how long to wait for the message (default: 10m)', parseWait)
      .action((flags: SetUpFlags, command: Command) =>
        withRuntime(command, async (invocation) =>
          (await import('../chat/set-up.js')).setUp(invocation, platform, flags),
        ),
      );
  add('slack', 'set up a Slack app, or add your account to it').option(
    '--manifest',
    "only print the app's manifest",
  );
  add('telegram', 'set up a Telegram bot, or add your account to it');
}
