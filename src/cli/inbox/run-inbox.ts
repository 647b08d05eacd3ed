import { Subscription, tap } from 'rxjs';
import type { Clock, InboxItem } from '../../index.js';
import { Handraise, type InboxChange } from '../../internal.js';
import { refreshOn } from '../output/refresh.js';
import { deliver } from './deliver.js';
import { render } from './render.js';
import type { Item } from './state.js';
import { createInboxStore } from './store.js';
import type { Terminal, TerminalListener } from './terminal.js';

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
  const cleanUp = new Subscription();
  const time = () => ({ now: clock.now(), monotonicNow: clock.monotonicNow() });

  return new Promise<Ending>((leave, fail) => {
    const terminal = openTerminal({
      onKey: (key) => store.trigger.pressed({ key, time: time() }),
      onReset: (size) => store.trigger.screenReset({ size }),
      onInterrupt: () => leave('interrupted'),
    });
    cleanUp.add(() => terminal.close());

    const store = createInboxStore(
      { size: terminal.size(), ...time() },
      {
        send: (delivery) =>
          void deliver(hr, delivery, by).then((notice) => store.trigger.sent({ notice }), fail),
        ring: () => terminal.ring(),
        quit: () => leave('quit'),
      },
    );

    // Once for a whole burst of events: a paste is thousands of keys.
    let isDrawDue = false;
    const draw = () => {
      isDrawDue = false;
      if (cleanUp.closed) return;
      terminal.draw(render(store.getSnapshot().context));
      store.trigger.drawn({ time: time() });
    };
    store.subscribe(() => {
      if (!isDrawDue) Promise.resolve().then(draw).catch(fail);
      isDrawDue = true;
    });

    const tick = () => {
      if (cleanUp.closed) return;
      store.trigger.ticked({ time: time() });
      clock.after(TICK_MS, tick, { background: true });
    };
    tick();
    cleanUp.add(watchInbox(hr, (items) => store.trigger.listed({ items }), fail));
  }).finally(() => cleanUp.unsubscribe());
}

/** Shows the inbox now and after every change. */
function watchInbox(hr: Handraise, show: (items: Item[]) => void, onError: (error: unknown) => void) {
  const departures = new Map<string, number>();
  const withDetails = async (item: InboxItem): Promise<Item> => {
    if (item.kind !== 'task') return item;
    const missed = item.block?.missed?.id;
    return {
      ...item,
      departures: departures.get(item.id) ?? 0,
      place: hr.board(item.board).workspaceOf(item),
      missed: missed ? await hr.prompts.get(missed) : undefined,
    };
  };

  const countDeparture = ({ kind, id, isWaiting }: InboxChange) => {
    if (kind === 'task' && !isWaiting) departures.set(id, (departures.get(id) ?? 0) + 1);
  };
  return refreshOn(Handraise.inboxChangesOf(hr).pipe(tap(countDeparture)), {
    read: async () => Promise.all((await hr.inbox()).map(withDetails)),
    show,
    // With thousands of prompts and a busy store, reading would leave no time for the keyboard.
    pauseRatio: 1,
    onError,
  });
}
