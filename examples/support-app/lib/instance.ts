import { setMaxListeners } from 'node:events';
import { open, type Actors, type Handraise } from 'handraise';
import { config, payApprovedRefunds } from './approvals';
import { chatMachine } from './chat-machine';
import { noticeOf } from './messages';

interface Instance {
  hr: Handraise;
  /** One for each customer, under their id. */
  chats: Actors<typeof chatMachine>;
  /** Aborts when this process is told to stop. */
  stopping: AbortSignal;
}

declare global {
  var supportApp: Promise<Instance> | undefined;
}

/** On `globalThis`, since Next.js loads this module several times in one process. */
export const instance = (): Promise<Instance> => (globalThis.supportApp ??= start().catch(exit));

/** Next.js would stay up with no store, and never try again. A process that exits is started again by its host. */
function exit(error: unknown): never {
  console.error(error);
  process.exit(1);
}

async function start(): Promise<Instance> {
  // `open` takes a PostgreSQL URL from HANDRAISE_STORE. Without one, the store is a SQLite file in the home.
  const hr = await open({ home: process.env.HANDRAISE_HOME || '.data', config });
  const chats = hr.actors(chatMachine);
  const refunds = payApprovedRefunds(hr, async (result) => {
    const chat = await chats.get(result.session);
    await chat.send({ type: 'noticed', message: noticeOf(result) });
  });

  const stopping = new AbortController();
  // Each open chat listens.
  setMaxListeners(0, stopping.signal);
  beforeNextStops(() => {
    stopping.abort();
    return refunds.stop();
  });
  return { hr, chats, stopping: stopping.signal };
}

/**
 * At a signal, Next.js finishes its open requests and exits. It has no hook for other work, and an approved refund
 * is paid outside any request. So its own listeners are held back until `finish` is done.
 */
function beforeNextStops(finish: () => Promise<void>): void {
  for (const signal of ['SIGTERM', 'SIGINT'] as const) {
    const listeners = process.listeners(signal);
    process.removeAllListeners(signal);
    process.on(signal, () => void finish().finally(() => listeners.forEach((listener) => listener(signal))));
  }
}
