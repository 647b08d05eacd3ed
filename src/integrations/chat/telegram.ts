import { setTimeout as sleep } from 'node:timers/promises';
import { Api, GrammyError, HttpError } from 'grammy';
import type { InlineKeyboardButton, Message, MessageEntity, Update } from 'grammy/types';
import { HandraiseError } from '../../index.js';
import { RateLimited, toError, type BotToken } from '../../internal.js';
import { excerpt } from '../../text/describe.js';
import { parseButtonData } from './button-data.js';
import {
  refusedToken,
  REQUEST_LIMIT_MS,
  requestFailed,
  requireToken,
  type Card,
  type Handlers,
  type Platform,
} from './platform.js';

const POLL_SECONDS = 30;
/** How long a listener that stops waits for its last requests. */
const LEAVING_MS = 2000;
const ALERT_CHARACTERS = 199;
const NO_PREVIEWS = { link_preview_options: { is_disabled: true } };

const HAS_WEBHOOK =
  'This Telegram bot has a webhook, so its presses go to another program. Make a bot for handraise alone, or call deleteWebhook.';

type Signal = Parameters<Api['getMe']>[0];
type Remark = (signal: Signal) => Promise<unknown>;

// oxlint-disable-next-line typescript/no-unsafe-type-assertion -- grammY declares a polyfill's signal, and takes Node's own
const asSignal = (signal: AbortSignal) => signal as unknown as Signal;

/** grammY's `Api` alone. Its `Bot` would delete a webhook unasked, and confirm an update whose handler failed. */
export function telegram(botToken: BotToken, apiRoot: string | undefined): Platform {
  const token = requireToken(botToken, 'Telegram bot token', /^\d+:[\w-]+$/, '123456:ABC…');
  const api = new Api(token, { apiRoot, timeoutSeconds: REQUEST_LIMIT_MS / 1000 });
  const poller = new Api(token, { apiRoot, timeoutSeconds: POLL_SECONDS + REQUEST_LIMIT_MS / 1000 });
  const botId = token.slice(0, token.indexOf(':'));
  const fail = (error: unknown): never => {
    throw explain(error, botToken, token);
  };

  /** Resolves once the update has had its effect, with what is still to be said to its sender. */
  async function take(
    { callback_query: press, message }: Update,
    handlers: Handlers,
  ): Promise<Remark | undefined> {
    if (press?.message && press.data !== undefined) {
      const speaker = { user: String(press.from.id), chat: String(press.message.chat.id) };
      const { type, text } = await handlers.press({ ...speaker, data: press.data });
      const words = type === 'needsText' ? `${text}: send it as a reply to the message.` : text;
      const alert = { text: excerpt(words, ALERT_CHARACTERS), show_alert: type !== 'taken' };
      return (signal) => api.answerCallbackQuery(press.id, alert, signal);
    }
    const words = message && (await answerMessage(message, botId, handlers));
    if (!message || !words) return undefined;
    const reply = {
      ...NO_PREVIEWS,
      entities: [asCode(0, words)],
      reply_parameters: { message_id: message.message_id },
    };
    return (signal) => api.sendMessage(message.chat.id, words, reply, signal);
  }

  return {
    name: 'telegram',
    botId,

    async check(signal) {
      const { username } = await api.getMe(asSignal(signal)).catch(fail);
      const { url } = await api.getWebhookInfo(asSignal(signal)).catch(fail);
      if (url) throw new HandraiseError('invalid_config', HAS_WEBHOOK);
      return username;
    },

    async post(chat, card, signal) {
      const { text, ...rest } = messageOf(card);
      return String((await api.sendMessage(chat, text, rest, asSignal(signal)).catch(fail)).message_id);
    },

    edit(chat, message, card, signal) {
      const { text, ...rest } = messageOf(card);
      return api.editMessageText(chat, Number(message), text, rest, asSignal(signal)).then(
        () => true,
        (error: unknown) =>
          says(error, 'message is not modified') ||
          (says(error, 'message to edit not found') ? false : fail(error)),
      );
    },

    async listen(handlers, signal) {
      const allowed_updates = ['callback_query', 'message'] as const;
      const [remarks, gone] = [new Set<Promise<unknown>>(), new AbortController()];
      // Words for one person are worth one try, and hold up no later update.
      const say = (remark: Remark) => {
        const said: Promise<unknown> = remark(asSignal(gone.signal))
          // A press that waited while nothing listened can no longer be answered.
          .catch(
            (error: unknown) =>
              signal.aborted ||
              says(error, 'query is too old') ||
              handlers.warn(explain(error, botToken, token)),
          )
          .finally(() => remarks.delete(said));
        remarks.add(said);
      };
      // An offset confirms all before it, so it follows the commit. It is sent once: after an idle week, ids begin anew.
      let offset: number | undefined;
      try {
        while (!signal.aborted) {
          const updates: Update[] = await poller
            .getUpdates({ offset, timeout: POLL_SECONDS, allowed_updates }, asSignal(signal))
            .catch((error: unknown) => (signal.aborted ? [] : fail(error)));
          offset = undefined;
          for (const update of updates) {
            const remark = await take(update, handlers);
            if (remark) say(remark);
            offset = update.update_id + 1;
          }
        }
        // Otherwise the next listener would answer these again.
        if (offset !== undefined)
          say((until) => api.getUpdates({ offset, limit: 1, allowed_updates }, until));
      } finally {
        await Promise.race([Promise.all(remarks), sleep(LEAVING_MS, undefined, { ref: false })]);
        gone.abort();
      }
    },
  };
}

/** A reply brings the message that it is to, whose buttons name the item. Gives what to say back, if anything. */
async function answerMessage(
  { from, chat, text, reply_to_message: to }: Message,
  botId: string,
  handlers: Handlers,
) {
  if (!from || text === undefined) return undefined;
  const speaker = { user: String(from.id), chat: String(chat.id) };
  const [command, words = ''] = /^\/start(?:@\w+)?(?: +(.*))?$/.exec(text) ?? [];
  if (command) return handlers.greet(speaker, words);
  if (!to || String(to.from?.id) !== botId) return undefined;
  const data = to.reply_markup?.inline_keyboard
    .flat()
    .map((button) => ('callback_data' in button ? button.callback_data : ''))
    .find((one) => parseButtonData(one)?.takesText);
  if (data === undefined) return chat.type === 'private' ? 'That message takes no reply.' : undefined;
  const reaction = await handlers.press({ ...speaker, data, text });
  return reaction.type === 'refused' ? reaction.text : undefined;
}

const asCode = (offset: number, { length }: string): MessageEntity => ({ type: 'pre', offset, length });

/** Telegram finds links and mentions in any plain text, but not in a block of code. */
function messageOf({ headline, preview, status, buttons, replyHint, link }: Card) {
  const blocks = [preview, status].filter(Boolean);
  const entities: MessageEntity[] = [{ type: 'bold', offset: 0, length: headline.length }];
  let offset = headline.length + 1;
  for (const block of blocks) {
    entities.push(asCode(offset, block));
    offset += block.length + 1;
  }
  const keys = buttons.map(({ label, data }): InlineKeyboardButton => ({ text: label, callback_data: data }));
  // A phone has room for two short labels in a row.
  const isPair = buttons.length > 1 && buttons.slice(0, 2).every(({ label }) => label.length <= 12);
  const rows = isPair ? [keys.slice(0, 2), ...keys.slice(2).map((key) => [key])] : keys.map((key) => [key]);
  const text = [headline, ...blocks, replyHint, link].filter(Boolean).join('\n');
  return { text, entities, reply_markup: { inline_keyboard: rows }, ...NO_PREVIEWS };
}

const says = (error: unknown, words: string) =>
  error instanceof GrammyError && error.description.includes(words);

function explain(error: unknown, botToken: BotToken, token: string): Error {
  const failed = (why: string) => requestFailed('telegram', why, [token]);
  if (!(error instanceof GrammyError))
    return failed(toError(error instanceof HttpError ? error.error : error).message);
  const { error_code: code, description, parameters } = error;
  if (code === 429) return new RateLimited('Telegram', parameters.retry_after);
  if (code === 401 || code === 404) return refusedToken('telegram', botToken, String(code));
  if (code === 409 && description.includes('webhook'))
    return new HandraiseError('invalid_config', HAS_WEBHOOK);
  if (code === 409) return failed('another program polls with this token. Give each store a bot of its own');
  if (parameters.migrate_to_chat_id)
    return failed(`the group has a new id. Write ${parameters.migrate_to_chat_id} in telegram.channels`);
  const isShutOut = code === 403 || description.includes('chat not found');
  return failed(isShutOut ? `${description}. Check the chat's id, and that the bot is in it` : description);
}
