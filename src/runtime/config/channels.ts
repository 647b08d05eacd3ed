import * as z from 'zod';
import { nameArgument } from '../../base/arguments.js';
import type { Duration } from '../../base/duration.js';
import { duration, flag, type Setting } from './setting.js';

/** Which items a channel or a named notifier gets, and when. By default all of them, at once. */
export interface AudienceOptions {
  /** Only the prompts that one of these groups may answer. */
  groups?: string | readonly string[];
  /** Only the items of these sessions. In a name, `*` stands for any text. */
  sessions?: string | readonly string[];
  /** Waits this long, so that what is answered at the desk rings no phone. */
  delay?: Duration;
}

/** One chat that a bot posts to. */
export interface ChannelInput extends AudienceOptions {
  /** As `handraise chat slack` or `handraise chat telegram` gives it. */
  id: string | number;
  /** Sends no input, and so no Approve button. */
  titlesOnly?: boolean;
}

export interface Audience {
  groups?: string[] | undefined;
  sessions?: string[] | undefined;
  delayMs?: number | undefined;
}

export interface ChannelSettings extends Audience {
  id: string;
  titlesOnly: boolean;
}

export const PLATFORMS = { slack: 'Slack', telegram: 'Telegram' } as const;

export type PlatformName = keyof typeof PLATFORMS;

/** @internal Those that have a channel. */
export const chatPlatformsIn = (
  config: Record<PlatformName, { channels: readonly unknown[] }>,
): PlatformName[] => (['slack', 'telegram'] as const).filter((name) => config[name].channels.length > 0);

const MOST_CHANNELS = 100;

const names = z
  .union([z.string(), z.array(z.string())], 'Write a list of names, as in [finance].')
  .transform((given) => [given].flat())
  .pipe(z.array(nameArgument).min(1, 'Name at least one, or leave the key out to get all.'))
  .optional();

/** @internal */
export const audienceKeys = (takesMilliseconds: boolean) => ({
  groups: names,
  sessions: names,
  delay: duration('1s').schema(takesMilliseconds).optional(),
});

const SLACK_ID =
  "Write the channel's id, such as C024BE91L, and not its name. It is at the foot of its details.";
const TELEGRAM_ID = 'Write the number of the chat, as "handraise chat telegram" gives it.';

const CHANNEL_IDS: Record<PlatformName, z.ZodType<string, string | number>> = {
  slack: z
    .string(SLACK_ID)
    .trim()
    .regex(/^[CDG](?=.*\d)[A-Z\d]{2,31}$/i, SLACK_ID)
    .toUpperCase(),
  telegram: z
    .union([z.string().trim(), z.int().transform(String)], TELEGRAM_ID)
    .refine((id) => /^-?[1-9]\d{0,19}$/.test(id), TELEGRAM_ID),
};

export const channels = (
  platform: PlatformName,
): Setting<readonly ChannelInput[], readonly ChannelSettings[]> => ({
  fallback: [],
  unit: '',
  schema: (takesMilliseconds) =>
    z
      .array(
        z.strictObject({
          id: CHANNEL_IDS[platform],
          ...audienceKeys(takesMilliseconds),
          titlesOnly: flag(false).schema(takesMilliseconds).default(false),
        }),
        'Write a list, with a "-" before each channel.',
      )
      .max(MOST_CHANNELS, `Write at most ${MOST_CHANNELS} channels.`)
      .refine((list) => new Set(list.map(({ id }) => id)).size === list.length, 'Name each channel once.')
      .transform((list) => list.map(({ delay, ...rest }) => ({ ...rest, delayMs: delay }))),
});

export const apiUrl = (): Setting<string, string | undefined> => ({
  fallback: undefined,
  unit: '',
  schema: () =>
    z
      .url({ protocol: /^https?$/, error: 'Write an address that starts with https:// or http://.' })
      .transform((url) => url.replace(/\/+$/, '')),
});

/** A token that is written in place of its file must not be repeated in the error. */
export const tokenFile = (fallback: string): Setting<string, string> => ({
  fallback,
  unit: '',
  schema: () =>
    z
      .string('Write the path of a file.')
      .min(1, 'Write the path of a file.')
      .refine((path) => !/^\s*(xox|xapp-|\d+:)/.test(path), {
        message: ' looks like a token. Put the token in a file, and write the path of that file here.',
        params: { showsValue: true },
      }),
});
