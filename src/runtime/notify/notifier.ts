import * as z from 'zod';
import { functionArgument, parseArgument } from '../arguments.js';
import { closedError } from '../error.js';
import type { NotifyHandler, NotifyServices } from './delivery.js';
import { toStdin } from './message.js';
import { Outbox } from './outbox.js';

export interface NotifyOptions {
  /** Takes the place of the config's command. */
  handler?: NotifyHandler;
}

export interface Notifier extends AsyncDisposable {
  /** Gives what is due three seconds to go out, and leaves the rest to the next notifier. It never rejects. */
  stop(): Promise<void>;
}

const notifyOptions = z.strictObject({ handler: functionArgument.optional() });

/** @internal */
export function startNotifier(services: NotifyServices, options: NotifyOptions): Notifier {
  parseArgument(notifyOptions, options, 'options');
  if (services.closing.aborted) throw closedError();
  const handler = options.handler ?? configuredCommand(services);
  const outbox = handler && new Outbox(services, handler);
  const stop = async () => outbox?.stop();
  return { stop, [Symbol.asyncDispose]: stop };
}

function configuredCommand({ config: { notify }, messenger }: NotifyServices): NotifyHandler | undefined {
  return notify && ((notification, { signal }) => messenger.run(notify, toStdin(notification), signal));
}
