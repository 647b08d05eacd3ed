import { merge, Subject, Subscription, tap, type Observable } from 'rxjs';
import type { Clock, InboxItem, Task } from '../../index.js';
import { Handraise, taskThatAsks, type InboxChange } from '../../internal.js';
import { questionOf } from '../../text/describe-task.js';
import { NO_KEYSTROKES } from '../../text/keystrokes.js';
import { refreshOn } from '../output/refresh.js';
import { deliver } from './deliver.js';
import { render } from './render.js';
import type { Item, TaskItem } from './state.js';
import { createInboxStore } from './store.js';
import type { Terminal, TerminalListener } from './terminal.js';

const TICK_MS = 100;

export interface InboxOptions {
  hr: Handraise;
  openTerminal: (listener: TerminalListener) => Terminal;
  clock: Clock;
  by?: string;
  /** Shows only what waits on this person. */
  for?: Person;
}

type Person = { by: string; groups: string[] };

type Ending = 'quit' | 'interrupted';

/** Joins the store to the runtime, the terminal and the clock, until the human leaves. */
export async function runInbox({ hr, openTerminal, clock, by, for: person }: InboxOptions): Promise<Ending> {
  const cleanUp = new Subscription();
  const decided = new Subject<string>();
  const time = () => ({ now: clock.now(), monotonicNow: clock.monotonicNow() });

  return new Promise<Ending>((leave, fail) => {
    const terminal = openTerminal({
      onKey: (key) => store.trigger.pressed({ key, time: time() }),
      onReset: (size) => store.trigger.screenReset({ size }),
      onInterrupt: () => leave('interrupted'),
    });
    cleanUp.add(() => terminal.close());

    const store = createInboxStore(
      { size: terminal.size(), keystrokes: NO_KEYSTROKES, drafts: {}, ...time() },
      {
        send: (delivery) =>
          void deliver(hr, delivery, by).then((notice) => {
            store.trigger.sent({ id: 'task' in delivery ? delivery.task.id : delivery.id, notice });
            if ('task' in delivery) decided.next(delivery.task.id);
          }, fail),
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
    cleanUp.add(watchInbox(hr, person, decided, (items) => store.trigger.listed({ items }), fail));
  }).finally(() => cleanUp.unsubscribe());
}

/** Shows the inbox now and after every change. A task that was `decided` and is still there may have a new commit. */
function watchInbox(
  hr: Handraise,
  person: Person | undefined,
  decided: Observable<string>,
  show: (items: Item[]) => void,
  onError: (error: unknown) => void,
) {
  const departures = new Map<string, number>();
  const diffs = new Map<string, { question: string; diff: Promise<TaskItem['diff']> }>();
  let lastDiff: Promise<unknown> = Promise.resolve();
  /** Read once for each review, and one at a time, since each takes several runs of git. */
  const diffOf = (task: Task) => {
    if (task.state !== 'review' || task.workspace?.type !== 'worktree') return undefined;
    const [known, question] = [diffs.get(task.id), questionOf(task)];
    if (known?.question === question) return known.diff;
    const diff = lastDiff
      .then(() => hr.board(task.board).diff(task.id))
      .catch((error: unknown) => (error instanceof Error ? error : new Error(String(error))));
    lastDiff = diff;
    diffs.set(task.id, { question, diff });
    return diff;
  };
  const withDetails = async (item: InboxItem): Promise<Item> => {
    if (item.kind !== 'task') return person ? item : { ...item, forTask: await taskThatAsks(hr, item) };
    const missed = item.block?.missed?.id;
    return {
      ...item,
      departures: departures.get(item.id) ?? 0,
      place: hr.board(item.board).workspaceOf(item),
      diff: await diffOf(item),
      missed: missed ? await hr.prompts.get(missed) : undefined,
    };
  };

  const countDeparture = ({ kind, id, isWaiting }: InboxChange) => {
    if (kind !== 'task' || isWaiting) return;
    departures.set(id, (departures.get(id) ?? 0) + 1);
    diffs.delete(id);
  };
  const changes = merge(
    Handraise.inboxChangesOf(hr).pipe(tap(countDeparture)),
    decided.pipe(tap((id) => diffs.delete(id))),
  );
  return refreshOn(changes, {
    read: async () => Promise.all((await hr.inbox({ for: person })).map(withDetails)),
    show,
    // With thousands of prompts and a busy store, reading would leave no time for the keyboard.
    pauseRatio: 1,
    onError,
  });
}
