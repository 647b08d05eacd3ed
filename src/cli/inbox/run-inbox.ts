import type { Clock, Handraise } from '../../index.js';
import { deliver } from './deliver.js';
import { render } from './render.js';
import { createInboxStore } from './store.js';
import type { Terminal, TerminalListener } from './terminal.js';
import { watchInbox } from './watch-inbox.js';

const TICK_MS = 100;

export interface InboxOptions {
  hr: Handraise;
  openTerminal: (listener: TerminalListener) => Terminal;
  clock: Clock;
  by?: string;
}

type Ending = 'quit' | 'interrupted';

/** Joins the store to the runtime, the terminal and the clock, until the human leaves. */
export async function runInbox({ hr, openTerminal, clock, by }: InboxOptions): Promise<Ending> {
  const leaving = new AbortController();
  const time = () => ({ now: clock.now(), monotonicNow: clock.monotonicNow() });

  return new Promise<Ending>((leave, fail) => {
    const terminal = openTerminal({
      onKey: (key) => store.trigger.pressed({ key, time: time() }),
      onReset: (size) => store.trigger.screenReset({ size }),
      onInterrupt: () => leave('interrupted'),
    });
    leaving.signal.addEventListener('abort', () => terminal.close());

    const store = createInboxStore(
      { size: terminal.size(), ...time() },
      {
        send: (delivery) =>
          void deliver(hr, delivery, by).then((notice) => store.trigger.told({ notice }), fail),
        ring: () => terminal.ring(),
        quit: () => leave('quit'),
      },
    );

    // Once for a whole burst of events: a paste is thousands of keys.
    let isDrawDue = false;
    const draw = () => {
      isDrawDue = false;
      if (leaving.signal.aborted) return;
      terminal.draw(render(store.getSnapshot().context));
      store.trigger.drawn({ time: time() });
    };
    store.subscribe(() => {
      if (!isDrawDue) Promise.resolve().then(draw).catch(fail);
      isDrawDue = true;
    });

    const tick = () => {
      if (leaving.signal.aborted) return;
      store.trigger.ticked({ time: time() });
      clock.after(TICK_MS, tick, { background: true });
    };
    tick();
    watchInbox(hr, leaving.signal, { next: (items) => store.trigger.listed({ items }), error: fail });
  }).finally(() => leaving.abort());
}
