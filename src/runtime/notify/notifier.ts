import * as z from 'zod';
import { functionArgument, nameArgument, parseArgument } from '../../base/arguments.js';
import { closedError } from '../../base/error.js';
import { audienceKeys, type AudienceOptions } from '../config/channels.js';
import type { Context } from '../context.js';
import type { Destination } from './delivery.js';
import { composeMessage, toStdin, type InboxNotification } from './message.js';
import { Outbox } from './outbox.js';

/** To throw or reject is to fail the try. `signal` aborts at the time limit, or when the notifier has stopped. */
export type NotifyHandler = (notification: InboxNotification, context: { signal: AbortSignal }) => unknown;

export interface NotifyOptions extends AudienceOptions {
  /** Takes the place of the config's command. */
  handler?: NotifyHandler;
  /** Each name gets every item once, and tries until the item ends. `groups`, `sessions` and `delay` need one. */
  name?: string;
}

export interface Notifier extends AsyncDisposable {
  /** Gives what is due three seconds to go out, and leaves the rest to the next notifier. It never rejects. */
  stop(): Promise<void>;
}

const CONCURRENCY = 4;

const notifyOptions = z.lazy(() =>
  z
    .strictObject({
      handler: functionArgument.optional(),
      name: nameArgument.optional(),
      ...audienceKeys(true),
    })
    .refine(
      ({ name, groups, sessions, delay }) => name !== undefined || !(groups ?? sessions ?? delay),
      '`groups`, `sessions` and `delay` need a `name`, since the notifiers with none share each item',
    ),
);

/** @internal */
export function startNotifier(context: Context, options: NotifyOptions): Notifier {
  const { name, groups, sessions, delay } = parseArgument(notifyOptions, options, 'options');
  if (context.closing.aborted) throw closedError();
  const handler = options.handler ?? configuredCommand(context);
  const outbox =
    handler &&
    new Outbox(context, {
      channel: name && `notify:${name}`,
      audience: { groups, sessions, delayMs: delay },
      concurrency: CONCURRENCY,
      send: sendingTo(context, handler),
    });
  const stop = async () => outbox?.stop();
  return { stop, [Symbol.asyncDispose]: stop };
}

function configuredCommand({ config: { notify }, messenger }: Context): NotifyHandler | undefined {
  return notify && ((notification, { signal }) => messenger.run(notify, toStdin(notification), signal));
}

function sendingTo(context: Context, handler: NotifyHandler): Destination['send'] {
  return async ({ id }, item, signal) => {
    const message = item && (await composeMessage(context, id, item));
    signal.throwIfAborted();
    if (message) await handler(message, { signal });
    return {};
  };
}
