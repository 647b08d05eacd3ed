// A server that returns while the human thinks. Start it with `npm run example:server`, and read chats.ts first.
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { serve } from '@hono/node-server';
import { open } from 'handraise';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { concatMap, filter } from 'rxjs';
import { commandLine } from '../agent-loop/terminal.js';
import { Chats, type Chat } from './chats.js';
import { Files } from './files.js';

const home = resolve(process.env.HANDRAISE_HOME || fileURLToPath(new URL('../../.example', import.meta.url)));
const hr = await open({ home });
const chatFiles = new Files<Chat>(join(home, 'web-server', 'chats'));
const cursors = new Files<number>(join(home, 'web-server'));
const chats = new Chats(hr, chatFiles);

// The cursor moves only once a chat has advanced. So a restart misses no answer, and the guard makes a repeat harmless.
hr.events({ kind: 'prompt', after: (await cursors.get('cursor')) ?? 0 })
  .pipe(
    filter(({ from, to }) => from === 'pending' && ['approved', 'denied', 'expired'].includes(to)),
    concatMap(async ({ seq, session }) => {
      if (session?.startsWith('chat-')) await chats.advance(session);
      await cursors.set('cursor', seq);
    }),
  )
  .subscribe();

const app = new Hono()
  .post('/chats', bodyLimit({ maxSize: 4096 }), async (c) => {
    const id = await chats.begin(await c.req.text());
    return c.json({ id, url: new URL(`/chats/${id}`, c.req.url) }, 202);
  })
  .get('/chats/:id', async (c) => {
    const id = c.req.param('id');
    const chat = await chatFiles.get(id);
    if (!chat) return c.notFound();
    const pending = await hr.prompts.list({ session: id, state: 'pending' });
    return c.json({ reply: chat.reply, waitingFor: pending.map((prompt) => prompt.id) });
  });

serve({ fetch: app.fetch, hostname: '127.0.0.1', port: Number(process.env.PORT ?? 8017) }, ({ port }) => {
  console.log(`1. Begin a chat: curl http://127.0.0.1:${port}/chats -d 'Refund orders 17 and 18.'`);
  console.log('2. Kill this server, if you like.');
  console.log(`3. Answer both prompts: ${commandLine(['npx', 'handraise', 'inbox', '--home', home])}`);
  console.log("4. Start it again, and fetch the chat's url for the reply.");
});
