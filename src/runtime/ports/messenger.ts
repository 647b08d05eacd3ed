import type { Config } from '../config/config.js';

export type BotTokenName = 'slackBot' | 'slackApp' | 'telegramBot';

/** A chat bot's token, with the two places where it may be. */
export interface BotToken {
  variable: string;
  file: string;
  /** The one of those two that counts. */
  source: string;
  value: string | undefined;
}

/** The port for notifications. It is never called under the write lock. */
export interface Messenger {
  /**
   * Runs the command in the home, with no shell. It rejects with an error fit to show unless the command exits
   * with 0, and only the first line of that is stored. When `signal` aborts, it kills all that it started.
   */
  run(command: readonly string[], stdin: string, signal: AbortSignal): Promise<void>;
  /** Where the dashboard shows this inbox item, if one is being served. It carries no secret, and never rejects. */
  linkTo(id: string): Promise<string | undefined>;
  /** The whole command for these words of handraise, to reach this store from anywhere. It carries no secret. */
  commandFor(words: readonly string[]): string[];
  /** It rejects only if the token's file is there and cannot be read. */
  botToken(name: BotTokenName, config: Config): Promise<BotToken>;
}
