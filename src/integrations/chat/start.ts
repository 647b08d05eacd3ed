import { HandraiseError, type Handraise, type Notifier } from '../../index.js';
import {
  chatPlatformsIn,
  Handraise as Runtime,
  toError,
  type Listener,
  type PlatformName,
} from '../../internal.js';

const platformsOf = (hr: Handraise) => chatPlatformsIn(Runtime.settingsOf(hr).config);

/**
 * Posts the inbox to the config's Slack and Telegram channels, and takes answers from them. One process does so
 * for each bot, and the others stand by. It keeps the process alive until it is stopped.
 *
 * It rejects with `invalid_config` if there is no channel, or a token is missing. A chat that is down, or that
 * refuses the token, is a warning, and is tried again.
 * @example
 * const chat = await startChat(hr);
 * await chat.stop();
 */
export async function startChat(hr: Handraise): Promise<Notifier> {
  if (platformsOf(hr).length === 0) {
    const mend =
      'Run "handraise chat slack" or "handraise chat telegram", or set slack.channels or telegram.channels.';
    throw new HandraiseError('invalid_config', `The config has no chat channel. ${mend}`);
  }
  // All are opened before any runs, so that a rejection leaves nothing running.
  const starts = await Promise.all(platformsOf(hr).map((name) => prepare(hr, name)));
  return allOf(starts.map((start) => start()));
}

/** @internal For a command that has other work to do. A bot that cannot start is a warning, and is left out. */
export async function startBots(hr: Handraise, warn: (warning: Error) => void): Promise<Notifier> {
  const starting = platformsOf(hr).map((name) =>
    prepare(hr, name)
      .then((start) => start())
      .catch((error: unknown) => warn(toError(error))),
  );
  return allOf((await Promise.all(starting)).filter((listener) => listener !== undefined));
}

async function prepare(hr: Handraise, name: PlatformName): Promise<() => Listener> {
  const [bots, { openPlatform, runBot }] = await Promise.all([Runtime.botsOf(hr), import('./bot.js')]);
  const platform = await openPlatform(name, bots);
  return () => runBot(hr, bots, platform);
}

async function allOf(listeners: Listener[]): Promise<Notifier> {
  await Promise.all(listeners.map(({ started }) => started));
  const stop = async () => {
    await Promise.all(listeners.map((listener) => listener.stop()));
  };
  return { stop, [Symbol.asyncDispose]: stop };
}
