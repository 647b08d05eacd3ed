import * as z from 'zod';
import { HandraiseError, type Handraise } from '../../index.js';
import { functionArgument, hasCode, parseArgument, toError, warnOnce } from '../../internal.js';
import { Feed } from './feed.js';
import { Messages } from './messages.js';

export interface InspectorOptions {
  /** On 127.0.0.1. By default, any that is free. */
  port?: number;
  /** How many of each kind's newest actors a viewer starts with. Others appear as they change. Default 200. */
  limit?: number;
  /** Hears of faults that have no caller to throw to. By default, `process.emitWarning`. */
  onWarning?: (warning: Error) => void;
}

export interface Inspector extends AsyncDisposable {
  /** The page to open. It holds the secret, which is new at each start. */
  url: string;
  /** For `createWebSocketReceiver` of @statelyai/inspect. It holds the secret too. */
  socketUrl: string;
  /** Cuts every viewer off. Closing the runtime does the same. */
  stop(): Promise<void>;
}

const inspectorOptions = z.strictObject({
  port: z.int().min(0).max(65_535).default(0),
  limit: z.int().min(0).max(10_000).default(200),
  onWarning: functionArgument.optional(),
});

/**
 * Shows the store's actors, from every process, in Stately's inspector. It keeps the process alive until it stops.
 *
 * @example
 * const inspector = await startInspector(hr);
 * console.log(`Open ${inspector.url}`);
 */
export async function startInspector(hr: Handraise, options: InspectorOptions = {}): Promise<Inspector> {
  const { port, limit } = parseArgument(inspectorOptions, options, 'options');
  const onWarning = warnOnce(options.onWarning ?? ((warning) => process.emitWarning(warning)));
  const warn = (error: unknown) => {
    if (!hasCode(error, 'closed')) onWarning(toError(error));
  };
  const [stately, { listenForViewers }] = await Promise.all([loadStately(), import('./listen.js')]);
  const messages = new Messages(stately.createInspector);
  // A runtime that is closed, or a store that has failed, is refused here and not at the first viewer.
  await hr.snapshots.list({ limit: 1 });

  const feeds = new Set<Feed>();
  const listener = await listenForViewers(port, warn, (viewer) => {
    const feed = new Feed({ snapshots: hr.snapshots, messages, viewer, limit, warn });
    feeds.add(feed);
    viewer.gone.addEventListener('abort', () => feeds.delete(feed));
  });

  let stopped: Promise<void> | undefined;
  const stop = () => (stopped ??= listener.close().then(() => events.unsubscribe()));
  const events = hr.events().subscribe({
    next: (event) => feeds.forEach((feed) => feed.hear(event)),
    complete: () => void stop(),
    error(error) {
      warn(error);
      void stop();
    },
  });
  return { url: listener.url, socketUrl: listener.socketUrl, stop, [Symbol.asyncDispose]: stop };
}

function loadStately() {
  return import('@statelyai/inspect').catch((cause: unknown) => {
    throw new HandraiseError(
      'cannot_start',
      'The inspector needs the package @statelyai/inspect, which cannot be loaded. Install it beside handraise: ' +
        `npm install @statelyai/inspect (with -g, if handraise is global). ${toError(cause).message}`,
      { cause },
    );
  });
}
