import { HandraiseError } from '../../index.js';
import { PLATFORMS, type BotToken, type PlatformName } from '../../internal.js';

/** One message. Only `headline`, `replyHint` and `link` are ours: the rest may hold an agent's text. */
export interface Card {
  headline: string;
  preview: string;
  /** Who is to answer, or who has. */
  status: string;
  buttons: Button[];
  /** What a reply to the message does. */
  replyHint?: string | undefined;
  link?: string | undefined;
}

export interface Button {
  label: string;
  /** Names the item, what it asked, and the answer. At most 64 bytes. */
  data: string;
  look?: 'primary' | 'danger' | undefined;
}

/** Who spoke, and where, by the platform's ids. */
export interface Speaker {
  user: string;
  chat: string;
}

export interface Press extends Speaker {
  data: string;
  /** The words that go with it, once they have been typed. */
  text?: string | undefined;
}

/** For whoever pressed. `taken` shows in the message too, and `needsText` asks for their words. */
export interface Reaction {
  type: 'taken' | 'refused' | 'needsText';
  text: string;
}

/** What a platform calls as it listens. These reject only if the store has failed, and a repeat may work. */
export interface Handlers {
  press(press: Press): Promise<Reaction>;
  /** Somebody has sent the bot's command, with those words after it. Gives what to say to them. */
  greet(speaker: Speaker, words: string): Promise<string>;
  warn(error: unknown): void;
}

/** Slack or Telegram. Whatever it rejects with is fit to show and to store, and holds no token. */
export interface Platform {
  name: PlatformName;
  /** From the token, with no request. */
  botId: string;
  /** Tries the tokens, and gives the bot's name. */
  check(signal: AbortSignal): Promise<string>;
  /** Gives the message's id. */
  post(chat: string, card: Card, signal: AbortSignal): Promise<string>;
  /** Gives false if the message has been deleted. */
  edit(chat: string, message: string, card: Card, signal: AbortSignal): Promise<boolean>;
  /** Rejects if the platform cannot be heard. Once `signal` has aborted, it ends within moments, either way. */
  listen(handlers: Handlers, signal: AbortSignal): Promise<void>;
}

export const REQUEST_LIMIT_MS = 15_000;

/** A token is nowhere to be found, as against one that is wrong. */
export class MissingToken extends HandraiseError {}

/** The error never shows the value, which may be another secret. */
export function requireToken(
  { value, source, variable, file }: BotToken,
  what: string,
  shape: RegExp,
  example: string,
): string {
  if (value === undefined)
    throw new MissingToken('invalid_config', `There is no ${what}. Set ${variable}, or put it in ${file}.`);
  if (shape.test(value)) return value;
  throw new HandraiseError(
    'invalid_config',
    `What is in ${source} is no ${what}. Put one there, which looks like ${example}`,
  );
}

export function refusedToken(platform: PlatformName, { source }: BotToken, why: string): HandraiseError {
  return new HandraiseError(
    'invalid_config',
    `${PLATFORMS[platform]} refuses the token in ${source} (${why}). Put a current one there, and start again.`,
  );
}

/** A client's own error is never kept as a cause: it holds the request, and so the token. */
export function requestFailed(platform: PlatformName, why: string, tokens: string[]): Error {
  const shown = tokens.reduce((text, token) => text.replaceAll(token, '[token]'), why).slice(0, 300);
  return new Error(`A request to ${PLATFORMS[platform]} failed: ${shown.replace(/\.?$/, '.')}`);
}
