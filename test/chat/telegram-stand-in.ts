import { buttonOf, startStandIn } from './stand-in.js';

const BOT_ID = 7000000001;
const TOKEN = `${BOT_ID}:standInTelegramToken0123456789abcdef`;

/** The first documented limit that this message breaks. */
function misfitOf({ text, entities = [], reply_markup }) {
  if (text.length === 0 || text.length > 4096) return 'the length of the message';
  if (entities.some(({ offset, length }) => length < 1 || offset + length > text.length)) return 'an entity';
  const buttons = reply_markup?.inline_keyboard.flat() ?? [];
  return buttons.some(({ callback_data }) => Buffer.byteLength(callback_data) > 64)
    ? 'BUTTON_DATA_INVALID'
    : undefined;
}

const shown = ({ text, reply_markup }) => ({
  headline: text.split('\n')[0],
  text,
  buttons: (reply_markup?.inline_keyboard.flat() ?? []).map((key) => ({
    label: key.text,
    data: key.callback_data,
  })),
});

/** Telegram's Bot API with long polling, as far as it is documented and handraise uses it. */
export async function startTelegram({ now = Date.now } = {}) {
  const [queries, authors] = [new Map(), new Map()];
  const ok = (result) => ({ json: { ok: true, result } });
  const refuse = (status, description, parameters) => ({
    status,
    json: { ok: false, error_code: status, description, parameters },
  });
  /** Kept until a later offset confirms them. */
  let updates = [];
  let poll;
  let count = 0;

  function write(sent, act) {
    const misfit = misfitOf(sent);
    if (misfit) return (telegram.complaints.push(misfit), refuse(400, `Bad Request: ${misfit}`));
    if (!telegram.chats.includes(String(sent.chat_id))) return refuse(400, 'Bad Request: chat not found');
    return act();
  }

  const methods = {
    getMe: () => ok({ id: BOT_ID, is_bot: true, username: 'stand_in_bot' }),
    getWebhookInfo: () => ok({ url: telegram.webhook }),
    async getUpdates({ offset = 0, timeout = 0 }, response) {
      if (telegram.webhook)
        return refuse(409, "Conflict: can't use getUpdates method while webhook is active");
      updates = updates.filter(({ update_id }) => update_id >= offset);
      if (poll) telegram.evictions++;
      const mine = (poll = {});
      const end = () => poll === mine && ((poll = undefined), telegram.changed());
      response.on('close', end);
      await telegram.until(() => poll !== mine || updates.length > 0 || timeout === 0);
      if (poll !== mine) return refuse(409, 'Conflict: terminated by other getUpdates request');
      end();
      return ok(updates.slice(0, 100));
    },
    sendMessage: (sent) =>
      write(sent, () => {
        const [id, chat] = [++count, String(sent.chat_id)];
        const retry_after = telegram.retryAfter(chat);
        if (retry_after) return refuse(429, `Too Many Requests: retry after ${retry_after}`, { retry_after });
        const user = authors.get(sent.reply_parameters?.message_id);
        if (user) telegram.remarks.push({ user, text: sent.text });
        else telegram.messages.push({ id, chat, sent, ...shown(sent) });
        return ok({ message_id: id });
      }),
    editMessageText: (sent) =>
      write(sent, () => {
        const message = telegram.messages.find(
          ({ id, chat }) => id === sent.message_id && chat === String(sent.chat_id),
        );
        if (!message) return refuse(400, 'Bad Request: message to edit not found');
        if (JSON.stringify(shown(sent)) === JSON.stringify(shown(message.sent)))
          return refuse(400, 'Bad Request: message is not modified');
        return (Object.assign(message, { sent }, shown(sent)), ok(true));
      }),
    answerCallbackQuery({ callback_query_id: id, text }) {
      const user = queries.get(id);
      if (!queries.delete(id))
        return refuse(
          400,
          'Bad Request: query is too old and response timeout expired or query ID is invalid',
        );
      if (text.length > 200) telegram.complaints.push('MESSAGE_TOO_LONG');
      return (telegram.remarks.push({ user, text }), ok(true));
    },
  };

  const telegram = await startStandIn({
    now,
    serve({ url }, body, response) {
      const [, token, method] = /^\/bot(.*)\/(\w+)$/.exec(url);
      const reply = () =>
        token === telegram.tokens.bot
          ? methods[method](JSON.parse(body || '{}'), response)
          : refuse(401, 'Unauthorized');
      return { method, reply };
    },
  });

  const chatOf = (id) => ({ id: Number(id), type: id.startsWith('-') ? 'supergroup' : 'private' });
  const asUpdate = ({ id, chat, sent: { text, reply_markup } }) => ({
    message_id: id,
    chat: chatOf(chat),
    from: { id: BOT_ID, is_bot: true },
    text,
    reply_markup,
  });

  /** Resolves once the bot has confirmed it. */
  function deliver(update) {
    const update_id = ++count;
    updates.push({ update_id, ...update });
    telegram.changed();
    return telegram.until(() => updates.every((one) => one.update_id !== update_id));
  }

  function say(user, chat, text, more) {
    const message_id = ++count;
    authors.set(message_id, user);
    return deliver({
      message: { message_id, from: { id: Number(user) }, chat: chatOf(chat), text, ...more },
    });
  }

  function send(user, message, data) {
    const id = `query-${++count}`;
    queries.set(id, user);
    return deliver({ callback_query: { id, from: { id: Number(user) }, message: asUpdate(message), data } });
  }

  return Object.assign(telegram, {
    name: 'telegram',
    apiUrl: telegram.url,
    chats: ['-1001', '-1002'],
    users: { fay: '11', gus: '12', sam: '13', lee: '14', stranger: '99' },
    tokens: { bot: TOKEN },
    files: { 'telegram-bot.token': TOKEN },
    env: { HANDRAISE_TELEGRAM_BOT_TOKEN: TOKEN },
    methods: { post: 'sendMessage', edit: 'editMessageText', listen: 'getUpdates' },
    webhook: '',
    /** How often a poll has ended another. */
    evictions: 0,
    listeners: () => (poll ? 1 : 0),
    send,
    press: (user, message, label) => send(user, message, buttonOf(message, label).data),
    type: (user, message, label, text) => (
      buttonOf(message, label),
      say(user, message.chat, text, { reply_to_message: asUpdate(message) })
    ),
    greet: (user, chat, words = '') => say(user, chat, `/start@stand_in_bot ${words}`.trim()),
  });
}
