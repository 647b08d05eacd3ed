import { setTimeout as sleep } from 'node:timers/promises';
import { SocketModeClient } from '@slack/socket-mode';
import {
  LogLevel,
  WebAPIPlatformError,
  WebAPIRateLimitedError,
  WebClient,
  type Logger,
  type WebClientOptions,
} from '@slack/web-api';
import * as z from 'zod';
import { digestOf, onAbort, RateLimited, toError, type BotToken } from '../../internal.js';
import {
  refusedToken,
  REQUEST_LIMIT_MS,
  requestFailed,
  requireToken,
  type Handlers,
  type Platform,
  type Press,
} from './platform.js';
import { formOf, messageOf, remarkOf, TEXT_FIELD } from './slack-blocks.js';

/** Slack tells the user of a fault unless it hears within three seconds. */
const ACKNOWLEDGE_WITHIN_MS = 2000;
/** Slack ends every connection after some hours. Several short ones in a row are a fault. */
const SHORT_CONNECTION_MS = 5000;
const MOST_SHORT_CONNECTIONS = 3;

const BAD_TOKEN =
  /^(invalid_auth|not_authed|account_inactive|token_revoked|token_expired|not_allowed_token_type)$/;
const MENDS: Record<string, string | undefined> = {
  not_in_channel: 'Invite the app to the channel',
  channel_not_found: "Check the channel's id, and invite the app to it",
  missing_scope:
    'Give the app the manifest that "handraise chat slack --manifest" prints, and install it again',
};

/** The clients would write to the console, over a live screen. What matters reaches us as an error. */
const silent: Logger = {
  debug() {},
  info() {},
  warn() {},
  error() {},
  setLevel() {},
  setName() {},
  getLevel: () => LogLevel.ERROR,
};

const withId = z.object({ id: z.string() });
const payload = z.union([
  z.object({
    type: z.literal('block_actions'),
    user: withId,
    channel: withId,
    trigger_id: z.string(),
    actions: z.tuple([z.object({ value: z.string() })]),
  }),
  z.object({
    type: z.literal('view_submission'),
    user: withId,
    view: z.object({
      private_metadata: z.string(),
      state: z.object({
        values: z.object({
          [TEXT_FIELD]: z.object({ [TEXT_FIELD]: z.object({ value: z.string().nullish() }) }),
        }),
      }),
    }),
  }),
  z.object({
    type: z.undefined().optional(),
    command: z.string(),
    text: z.string(),
    user_id: z.string(),
    channel_id: z.string(),
  }),
]);

interface Envelope {
  body: unknown;
  ack(this: void, response?: object): Promise<void>;
}

export function slack(botToken: BotToken, appToken: BotToken, slackApiUrl: string | undefined): Platform {
  const tokens = {
    bot: requireToken(botToken, 'Slack bot token', /^xoxb-[\w-]+$/, 'xoxb-…'),
    app: requireToken(appToken, 'Slack app-level token', /^xapp-[\w-]+$/, 'xapp-…'),
  };
  const fail = (error: unknown) => Promise.reject(explain(error, botToken, Object.values(tokens)));
  const failToConnect = (error: unknown) => Promise.reject(explain(error, appToken, Object.values(tokens)));
  // The clients' own retries would post twice after a lost reply, and go on for half an hour.
  const optionsFor = (signal: AbortSignal): WebClientOptions => ({
    slackApiUrl,
    logger: silent,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    fetch: (url, init) => fetch(url, { ...init, signal: AbortSignal.any([signal, init?.signal ?? signal]) }),
    timeout: REQUEST_LIMIT_MS,
  });
  const web = (signal: AbortSignal, token = tokens.bot) => new WebClient(token, optionsFor(signal));

  async function take({ body, ack }: Envelope, handlers: Handlers, signal: AbortSignal): Promise<void> {
    const sent = payload.safeParse(body).data;
    if (!sent) return ack();
    if (sent.type === undefined)
      return ack(
        remarkOf(await handlers.greet({ user: sent.user_id, chat: sent.channel_id }, sent.text.trim())),
      );

    const press = pressOf(sent);
    const pressing = handlers.press(press).catch((error: unknown) => {
      handlers.warn(error);
      return { type: 'refused', text: 'Your answer could not be stored. Try again.' } as const;
    });
    // Slack never sends a press again. If this process dies before it acknowledges, the user at least sees that.
    await Promise.race([pressing, sleep(ACKNOWLEDGE_WITHIN_MS, undefined, { ref: false })]);
    await ack();
    const { type, text } = await pressing;
    if (type === 'needsText' && sent.type === 'block_actions') {
      const view = formOf(text, `${press.chat} ${press.data}`);
      await web(signal).views.open({ trigger_id: sent.trigger_id, view }).catch(fail);
    } else if (type !== 'taken') {
      const words = type === 'needsText' ? 'Nothing was sent, since the text was blank.' : text;
      await web(signal)
        .chat.postEphemeral({ channel: press.chat, user: press.user, ...remarkOf(words) })
        .catch(fail);
    }
  }

  /** Resolves when the connection has ended. The client's own reconnection crashes the process on a revoked token. */
  async function connect(handlers: Handlers, signal: AbortSignal): Promise<void> {
    const options = {
      appToken: tokens.app,
      autoReconnectEnabled: false,
      logger: silent,
      clientOptions: optionsFor(signal),
    };
    const client = new SocketModeClient(options);
    const taking = new Set<Promise<unknown>>();
    client.on('slack_event', (envelope: Envelope) => {
      const taken: Promise<unknown> = take(envelope, handlers, signal)
        .catch((error: unknown) => signal.aborted || handlers.warn(error))
        .finally(() => taking.delete(taken));
      taking.add(taken);
    });
    const ended = new Promise((resolve) => client.once('disconnected', resolve));
    const leave = () => void Promise.all(taking).then(() => client.disconnect());
    const stopListening = onAbort([signal], leave);
    const noGreeting = setTimeout(leave, 2 * REQUEST_LIMIT_MS);
    await client
      .start()
      .finally(() => clearTimeout(noGreeting))
      .then(
        () => ended,
        (error: unknown) => failToConnect(error ?? 'the connection was closed at once'),
      )
      .finally(stopListening);
  }

  return {
    name: 'slack',
    botId: /^xapp-\d+-(A[A-Z\d]+)-/.exec(tokens.app)?.[1] ?? digestOf(tokens.app).slice(0, 12),

    async check(signal) {
      const { user = 'handraise' } = await web(signal).auth.test().catch(fail);
      await web(signal, tokens.app).apps.connections.open({}).catch(failToConnect);
      return user;
    },

    async post(channel, card, signal) {
      const message = { channel, ...messageOf(card), unfurl_links: false, unfurl_media: false };
      const { ts = '' } = await web(signal).chat.postMessage(message).catch(fail);
      return ts;
    },

    edit: (channel, ts, card, signal) =>
      web(signal)
        .chat.update({ channel, ts, ...messageOf(card) })
        .then(
          () => true,
          (error: unknown) => (codeOf(error) === 'message_not_found' ? false : fail(error)),
        ),

    async listen(handlers, signal) {
      // A socket needs only the app's token, so a bad one of the bot's would not show until the first prompt.
      await web(signal).auth.test().catch(fail);
      for (let shortOnes = 0; !signal.aborted;) {
        if (shortOnes >= MOST_SHORT_CONNECTIONS)
          throw requestFailed('slack', 'it keeps closing the connection', []);
        const began = performance.now();
        await connect(handlers, signal);
        shortOnes = performance.now() - began < SHORT_CONNECTION_MS ? shortOnes + 1 : 0;
      }
    },
  };
}

function pressOf(sent: Extract<z.output<typeof payload>, { type: string }>): Press {
  const user = sent.user.id;
  if (sent.type === 'block_actions') return { user, chat: sent.channel.id, data: sent.actions[0].value };
  const [chat = '', data = ''] = sent.view.private_metadata.split(' ');
  return { user, chat, data, text: sent.view.state.values[TEXT_FIELD][TEXT_FIELD].value ?? '' };
}

const codeOf = (error: unknown) => (error instanceof WebAPIPlatformError ? error.data.error : undefined);

function explain(error: unknown, token: BotToken, secrets: string[]): Error {
  if (error instanceof WebAPIRateLimitedError) return new RateLimited('Slack', error.retryAfter);
  const code = codeOf(error);
  if (code === undefined) return requestFailed('slack', toError(error).message, secrets);
  if (BAD_TOKEN.test(code)) return refusedToken('slack', token, code);
  return requestFailed('slack', [code, MENDS[code]].filter(Boolean).join('. '), secrets);
}
