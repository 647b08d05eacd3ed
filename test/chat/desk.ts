import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { openDesk } from '../cli/desk.js';

/** The real command line, with a config that leads to the stand-in. Its tokens are in the home's files. */
export async function openChatDesk(start, { channels = [{}], hasTokens = true, config } = {}) {
  const [desk, chat] = [await openDesk(), await start()];
  const section = {
    apiUrl: chat.apiUrl,
    channels: channels.map((one, index) => ({ id: chat.chats[index], ...one })),
  };
  const configPath = join(desk.home, 'config.yaml');
  writeFileSync(configPath, stringify({ ...config, [chat.name]: section }));
  for (const [file, token] of Object.entries(hasTokens ? chat.files : {}))
    writeFileSync(join(desk.home, file), token);

  async function serve() {
    const server = desk.start('serve', '--port', '0');
    const [, url, token] = await server.says('stdout', /(http\S+)\/#token=(\S+)(?=\n)/);
    return { ...server, url, token };
  }
  return { ...desk, ...chat.users, chat, configPath, serve };
}
