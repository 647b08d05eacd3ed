import { onTestFinished } from 'vitest';
import { WebSocketServer } from 'ws';
import { buttonOf, startStandIn } from './stand-in.js';

const TOKENS = { bot: 'xoxb-1000-2000-standInBotToken0', app: 'xapp-1-A0STANDIN-3000-standInAppToken0' };
const MOST_SOCKETS = 10;
const TRIGGER_MS = 3000;

/** The first documented limit of Block Kit that these blocks break. */
function misfitOf(blocks) {
  const fits = (text, most) => text.length >= 1 && text.length <= most;
  if (blocks.length > 50) return 'over 50 blocks';
  for (const { type, text, elements } of blocks) {
    if (text && !fits(text.text, type === 'header' ? 150 : 3000)) return `the text of a ${type}`;
    if (type !== 'actions') continue;
    if (!fits(elements, 25)) return 'the number of buttons';
    if (new Set(elements.map((one) => one.action_id)).size < elements.length) return 'a repeated action_id';
    if (!elements.every((one) => fits(one.text.text, 75) && fits(one.value, 2000))) return 'a button';
  }
  return undefined;
}

function shown({ text, blocks }) {
  const buttons = blocks.find(({ type }) => type === 'actions')?.elements ?? [];
  return {
    headline: text,
    text: blocks.flatMap((block) => block.text?.text ?? []).join('\n'),
    buttons: buttons.map((button) => ({ label: button.text.text, data: button.value })),
  };
}

/** Slack's Web API and Socket Mode, as far as they are documented and handraise uses them. */
export async function startSlack({ now = Date.now } = {}) {
  const [triggers, forms, acknowledged] = [new Map(), [], new Map()];
  const refuse = (error) => ({ json: { ok: false, error } });
  const ok = (fields) => ({ json: { ok: true, ...fields } });
  let count = 0;

  function write(sent, act) {
    const misfit = misfitOf(sent.blocks);
    if (misfit) return (slack.complaints.push(`invalid_blocks: ${misfit}`), refuse('invalid_blocks'));
    return slack.chats.includes(sent.channel) ? act() : refuse('channel_not_found');
  }

  const methods = {
    'auth.test': () => ok({ user: 'handraise', user_id: 'U0BOT' }),
    'apps.connections.open': () => ok({ url: `${slack.url.replace('http', 'ws')}/link?ticket=${++count}` }),
    'chat.postMessage': (sent) =>
      write(sent, () => {
        const seconds = slack.retryAfter(sent.channel);
        if (seconds) return { status: 429, headers: { 'retry-after': seconds }, ...refuse('ratelimited') };
        const id = `1900000000.${String(++count).padStart(6, '0')}`;
        slack.messages.push({ id, chat: sent.channel, sent, ...shown(sent) });
        return ok({ channel: sent.channel, ts: id });
      }),
    'chat.update': (sent) =>
      write(sent, () => {
        const message = slack.messages.find(({ id, chat }) => id === sent.ts && chat === sent.channel);
        return message ? (Object.assign(message, { sent }, shown(sent)), ok()) : refuse('message_not_found');
      }),
    'chat.postEphemeral': (sent) =>
      write(sent, () => (slack.remarks.push({ user: sent.user, text: shown(sent).text }), ok())),
    'views.open'({ trigger_id, view }) {
      const trigger = triggers.get(trigger_id);
      triggers.delete(trigger_id);
      if (!trigger) return refuse('exchanged_trigger_id');
      if (now() - trigger.at > TRIGGER_MS) return refuse('expired_trigger_id');
      if (view.title.text.length > 24 || view.private_metadata.length > 3000)
        slack.complaints.push('invalid view');
      forms.push({ trigger_id, view });
      return ok();
    },
  };

  const slack = await startStandIn({
    now,
    serve({ url, headers }, body) {
      const method = url.replace('/api/', '');
      const fields = [...new URLSearchParams(body)].map(([name, value]) => [
        name,
        ['blocks', 'view'].includes(name) ? JSON.parse(value) : value,
      ]);
      const wanted = slack.tokens[method === 'apps.connections.open' ? 'app' : 'bot'];
      const isLetIn = headers.authorization === `Bearer ${wanted}`;
      return {
        method,
        reply: () => (isLetIn ? methods[method](Object.fromEntries(fields)) : refuse('invalid_auth')),
      };
    },
  });

  const { clients } = new WebSocketServer({ server: slack.server }).on('connection', (socket) => {
    socket.on('close', slack.changed).on('error', () => {});
    socket.on('message', (data) => {
      const { envelope_id, payload } = JSON.parse(new TextDecoder().decode(data));
      acknowledged.set(envelope_id, payload);
      slack.changed();
    });
    const hello = { type: 'hello', num_connections: clients.size };
    socket.send(
      JSON.stringify(
        clients.size > MOST_SOCKETS ? { type: 'disconnect', reason: 'too_many_websockets' } : hello,
      ),
    );
    slack.changed();
  });
  onTestFinished(() => clients.forEach((socket) => socket.terminate()));
  const openSockets = () =>
    [...clients].filter((socket) => socket.readyState === socket.OPEN && !socket.isRetired);

  /** Each payload goes to any one socket, and is never sent again. Gives what it was acknowledged with. */
  async function deliver(type, payload) {
    const envelope_id = `envelope-${++count}`;
    const socket = await slack.until(() => openSockets()[count % openSockets().length]);
    socket.send(JSON.stringify({ type, envelope_id, payload, accepts_response_payload: true }));
    return slack.until(() => acknowledged.get(envelope_id));
  }

  async function send(user, { chat, id }, data) {
    const trigger_id = `trigger-${++count}`;
    triggers.set(trigger_id, { at: now() });
    const actions = [{ type: 'button', action_id: 'answer-0', value: data }];
    const where = { channel: { id: chat }, container: { type: 'message', message_ts: id, channel_id: chat } };
    await deliver('interactive', {
      type: 'block_actions',
      user: { id: user },
      trigger_id,
      actions,
      ...where,
    });
    return trigger_id;
  }

  return Object.assign(slack, {
    name: 'slack',
    apiUrl: `${slack.url}/api/`,
    chats: ['C0FINANCE', 'C0LEADS'],
    users: { fay: 'U0FAY', gus: 'U0GUS', sam: 'U0SAM', lee: 'U0LEE', stranger: 'U0NOBODY' },
    tokens: { ...TOKENS },
    files: { 'slack-bot.token': TOKENS.bot, 'slack-app.token': TOKENS.app },
    env: { HANDRAISE_SLACK_BOT_TOKEN: TOKENS.bot, HANDRAISE_SLACK_APP_TOKEN: TOKENS.app },
    methods: { post: 'chat.postMessage', edit: 'chat.update', listen: 'apps.connections.open' },
    listeners: () => openSockets().length,
    send,
    press: (user, message, label) => send(user, message, buttonOf(message, label).data),
    /** Presses a button that takes words, and gives them. */
    async type(user, message, label, value) {
      const trigger = await slack.press(user, message, label);
      const { view } = await slack.until(() => forms.find(({ trigger_id }) => trigger_id === trigger));
      const [{ block_id, element }] = view.blocks;
      const state = { values: { [block_id]: { [element.action_id]: { type: element.type, value } } } };
      await deliver('interactive', { type: 'view_submission', user: { id: user }, view: { ...view, state } });
    },
    async greet(user, chat, text = '') {
      const said = await deliver('slash_commands', {
        command: '/handraise',
        text,
        user_id: user,
        channel_id: chat,
      });
      slack.remarks.push({ user, text: shown(said).text });
      slack.changed();
    },
    /** As Slack does every few hours. */
    refresh() {
      for (const socket of openSockets()) {
        socket.isRetired = true;
        socket.send(JSON.stringify({ type: 'disconnect', reason: 'refresh_requested' }));
      }
    },
  });
}
