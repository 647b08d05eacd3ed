import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startChat } from '../../src/integrations/chat/index.js';
import { virtualClock } from '../../src/testing/virtual-clock.js';
import { openRuntime } from '../support/runtime.js';
import { scratchFolder } from '../support/scratch.js';
import { startSlack } from './slack-stand-in.js';
import { startTelegram } from './telegram-stand-in.js';

export const PLATFORMS = [
  { name: 'Slack', start: startSlack },
  { name: 'Telegram', start: startTelegram },
];

const GROUPS = { fay: 'finance', gus: 'finance', sam: 'finance', lee: 'leads' };

/** A runtime whose config leads to a stand-in, with four people. `channels` have the stand-in's chats, in order. */
export async function openChat(
  start,
  { channels = [{}], starts = true, open = openRuntime, config: more, store } = {},
) {
  const [home, clock] = [scratchFolder(), virtualClock()];
  const chat = await start({ now: () => clock.now() });
  for (const [file, token] of Object.entries(chat.files))
    writeFileSync(join(home, file), `${String(token)}\n`);
  const section = {
    apiUrl: chat.apiUrl,
    channels: channels.map((one, index) => ({ id: chat.chats[index], ...one })),
  };
  const runtime = await open({ home, clock, store, config: { [chat.name]: section, ...more } });
  const { hr, session } = runtime;
  for (const [name, groups] of Object.entries(GROUPS))
    await hr.people.add(name, { groups, [chat.name]: chat.users[name] });
  return {
    ...runtime,
    chat,
    ...chat.users,
    running: starts ? await startChat(hr) : undefined,
    refund: (request) =>
      session.raise({ title: 'Refund order 17', tool: 'refund', input: { amount: 900 }, ...request }),
  };
}

export const labelsOf = ({ buttons }) => buttons.map(({ label }) => label);
