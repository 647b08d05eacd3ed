import type { Clock } from '../../base/clock.js';
import { closedError } from '../../base/error.js';
import { digestOf } from '../../base/json-text.js';
import { requireHuman } from '../../base/operator.js';
import type { NotificationSubject } from '../../machines/notification/machine.js';
import type { ChannelSettings, PlatformName } from '../config/channels.js';
import type { Config } from '../config/config.js';
import type { Context } from '../context.js';
import { topStateOf } from '../engine/actor-kind.js';
import { toEvent, type JournalEvent } from '../engine/events.js';
import type { BotToken, BotTokenName } from '../ports/messenger.js';
import { promptKind } from '../prompts/prompt-kind.js';
import { viewPrompt, type Prompt } from '../prompts/prompt-view.js';
import { channelName } from './channel-checks.js';
import type { Destination } from './delivery.js';
import { Listener, type ListenerTerms } from './listener.js';
import { readItem, type ItemInFull } from './message.js';
import { editsOf, findWaitingItem, isFor, type ItemAddress, type WaitingItem } from './waiting-item.js';

/** An item in the inbox, as a chat shows it. */
export interface ChatItem extends ItemInFull {
  /** Changes whenever the item asks something else. A button carries it. */
  version: string;
}

/** Why a message's item no longer waits there. */
export interface Ending {
  /** What the message last showed of it. */
  shown: string;
  /** It is asked again, with another input. */
  wasEdited: boolean;
  /** The entry by which it left the inbox, if the journal has that. */
  event: JournalEvent | undefined;
  prompt: Prompt | undefined;
}

/** Writes to one chat. Its methods reject with an error that is fit to store, or with `RateLimited`. */
export interface Poster {
  /** Posts a message, or writes that one again. Gives its id, and what it shows of the item. */
  show(
    item: ChatItem,
    message: string | undefined,
    signal: AbortSignal,
  ): Promise<{ id: string; shown: string }>;
  close(ending: Ending, message: string, signal: AbortSignal): Promise<void>;
}

export interface Bot extends Pick<ListenerTerms, 'listen' | 'takesOver'> {
  platform: PlatformName;
  /** The platform's own id for it. It is no secret. */
  id: string;
  posterFor(channel: ChannelSettings): Poster;
}

/** 132 bits, and short enough for a Telegram button. */
const VERSION_CHARACTERS = 22;

/** What the chat integration needs of a runtime. It knows no platform's API. */
export class Bots {
  readonly config: Config;
  readonly clock: Clock;
  readonly #context: Context;

  constructor(context: Context) {
    requireHuman(context.operator, 'run a chat bot');
    this.#context = context;
    this.config = context.config;
    this.clock = context.engine.clock;
  }

  readonly token = (name: BotTokenName): Promise<BotToken> =>
    this.#context.messenger.botToken(name, this.config);

  warn(error: unknown): void {
    this.#context.engine.warn(error);
  }

  run(bot: Bot): Listener {
    if (this.#context.closing.aborted) throw closedError();
    const destinations = this.config[bot.platform].channels.map((channel) => ({
      channel: channelName(bot.platform, channel),
      audience: channel,
      // One at a time, so that the messages keep their order.
      concurrency: 1,
      send: this.#sendingTo(bot.posterFor(channel)),
    }));
    return new Listener(this.#context, { ...bot, id: `${bot.platform}:${bot.id}`, destinations });
  }

  /** Gives nothing unless the item is in the inbox, and is for that channel. */
  async find(address: ItemAddress, channel: ChannelSettings): Promise<ChatItem | undefined> {
    const waiting = await findWaitingItem(await this.#context.engine.read(), address);
    return waiting && isFor(channel, waiting) ? this.#read(waiting) : undefined;
  }

  async #read(waiting: WaitingItem): Promise<ChatItem> {
    const full = await readItem(this.#context, waiting);
    const { item } = full;
    const asked = item.kind === 'task' ? [item.state, item.attempts.at(-1)?.number, item.work] : item.digest;
    const version = digestOf(JSON.stringify([item.id, waiting.occurrence, asked]));
    return { ...full, version: version.slice(0, VERSION_CHARACTERS) };
  }

  #sendingTo(poster: Poster): Destination['send'] {
    return async (notification, waiting, signal) => {
      const { about, message } = notification.snapshot.context;
      if (waiting) {
        const { id, shown } = await poster.show(await this.#read(waiting), message?.id, signal);
        return { message: { id, revision: waiting.revision }, payloads: { shown: JSON.stringify(shown) } };
      }
      if (!message) return {};
      const shown = (await this.#context.engine.stored.json<string>(notification, 'shown')) ?? '';
      await poster.close({ shown, ...(await this.#endingOf(about, message.revision)) }, message.id, signal);
      // A prune that drops the item's input must leave no copy of it here.
      return { payloads: { shown: '""' } };
    };
  }

  /** From the journal, since the item may have moved on again. */
  async #endingOf({ kind, id, edits }: NotificationSubject, after: number): Promise<Omit<Ending, 'shown'>> {
    const { engine } = this.#context;
    const stored = kind === 'prompt' ? await engine.stored.get(promptKind, id) : undefined;
    const prompt = stored && (await viewPrompt(engine.stored, stored));
    const wasEdited = stored !== undefined && editsOf(stored) !== edits;
    for await (const row of engine.history({ kind, id }, after))
      if (topStateOf(row.from) !== topStateOf(row.to))
        return { wasEdited, prompt, event: toEvent(row, engine) };
    return { wasEdited, prompt, event: undefined };
  }
}
